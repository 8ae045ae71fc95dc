// The time axis, and above it the whole run with the part in sight framed.

function overviewRow() {
  const [first, last] = view.window;
  const span = (start, end, top, bottom) => {
    const [left, right] = [start, end].map((t) => ((t - first) / (last - first)) * sight.width);
    const x = clamp(left, 0, sight.width - 3);
    return `M${x} ${top}H${clamp(right, x + 3, sight.width)}V${bottom}H${x}Z`;
  };
  return row({
    className: "overview",
    names: [html("small", "", `Run of ${lasting(view.end - view.start)}`)],
    title: "The whole run",
    height: 16,
    shapes: () => [
      path("run", [span(first, last, 2, 14)]),
      path("found", view.findings.map((finding) => span(finding.start, finding.end, 6, 10))),
      path("window", [span(sight.from, sight.to, 1, 15)]),
    ],
  });
}

const axisRow = () =>
  row({
    className: "axis",
    names: [],
    title: "Seconds since the recording began",
    height: 24,
    shapes: () => [
      path("stem", ticks().map((tick) => upright(tick.t, 19, 24))),
      ...ticks().map((tick) => centred("tick", tick.t, tick.t, 15, tick.label)),
    ],
  });
