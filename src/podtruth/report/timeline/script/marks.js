// The rows of things that happened: actions, faults, warnings, polls and gaps.

const TIER = 15;
const MOST_TIERS = 6;
const ACTION_WIDTH = 520;
const MOST_TOLD = 6;

// Each label takes a tier with room, if it can one where its stem crosses no other label.
// One that finds none is left to the tooltip. Near the right edge it moves left, to stay whole.
function placeLabels(marks, tiers, widest) {
  const taken = Array(tiers).fill(-Infinity);
  const placed = [];
  let previous;
  for (const mark of marks) {
    if (mark.label === previous) continue;
    const stem = xOf(mark.start);
    const whole = Math.min(widthOf(mark.label), widest, sight.width - 8);
    const moved = Math.min(stem, sight.width - whole - 8);
    const x = Math.min(...taken) < moved ? moved : stem;
    const clear = taken.findIndex((_, i) => Math.max(...taken.slice(i)) < x);
    const tier = clear < 0 ? taken.findIndex((edge) => edge < x) : clear;
    const room = Math.min(sight.width - x - 7, widest);
    if (tier < 0 || room < 30) continue;
    const text = shortened(mark.label, room);
    placed.push({ x, stem, y: TIER * (tier + 1) - 2, tier, text });
    taken[tier] = x + widthOf(text) + 12;
    previous = mark.label;
  }
  return placed;
}

function tieredLabels(marks, tiers, className, widest) {
  const placed = placeLabels(marks, tiers, widest);
  return [
    path("stem", placed.map(({ x, stem, y }) => `M${stem} ${x < stem ? y + 3 : y - 9}V${tiers * TIER + 6}`)),
    ...placed.map(({ x, y, text }) => label(className, x + 5, y, text)),
  ];
}

function describeMarks(marks, t) {
  const near = marks.filter((mark) => isNear(t, mark.start, mark.end));
  if (!near.length) return undefined;
  const lines = near.slice(0, MOST_TOLD).flatMap(({ start, end, label, detail }) => {
    const when = end > start ? `${exact(start)}, for ${lasting(end - start)}` : exact(start);
    return [`${when}: ${label}`, detail];
  });
  if (near.length > MOST_TOLD) lines.push(`and ${near.length - MOST_TOLD} more: zoom in`);
  return { t: near[0].end > near[0].start ? t : near[0].start, lines };
}

const visible = (marks) => marks.filter((mark) => inSight(mark.start, mark.end));

function markRow(title, marks, tiers, shapes) {
  const height = tiers * TIER + 14;
  return row({
    className: title.split(" ")[0].toLowerCase(),
    names: [title],
    title,
    height,
    shapes: () => [...backdrop(height), ...shapes(height)],
    describe: (t) => describeMarks(marks, t),
    stops: () => marks.map((mark) => mark.start),
  });
}

function actionRow() {
  // Sized once, for the span that is in sight now: a row that grew would make zooming jumpy.
  const placed = placeLabels(visible(view.actions), MOST_TIERS, ACTION_WIDTH);
  const tiers = Math.max(clamp(view.actions.length, 1, 2), ...placed.map((p) => p.tier + 1));
  return markRow("Scenario", [...view.actions, ...view.waits], tiers, (height) => {
    const [actions, y] = [visible(view.actions), height - 7];
    return [
      path("wait", visible(view.waits).map((w) => `M${xOf(w.start)} ${y}H${xOf(w.end)}`)),
      ...tieredLabels(actions, tiers, "", ACTION_WIDTH),
      path("action", actions.map((a) => `M${xOf(a.start)} ${y + 5}l-5 -9h10Z`)),
    ];
  });
}

const warningRow = () =>
  markRow("Warnings", view.warnings, 1, (height) => {
    const warnings = visible(view.warnings);
    return [
      ...tieredLabels(warnings, 1, "of-warning", 720),
      path("warning", warnings.map((w) => `M${xOf(w.start)} ${height - 11}l-5 9h10Z`)),
    ];
  });

function spanRow(title, marks) {
  const tiers = clamp(new Set(marks.map((mark) => mark.label)).size, 1, 3);
  return markRow(title, marks, tiers, (height) => {
    const spans = visible(marks);
    return [
      ...tieredLabels(spans, tiers, "", 720),
      path("action", spans.map((span) => box(span.start, span.end, height - 8, height - 5))),
    ];
  });
}

function pollRow() {
  const polls = view.samples.map((t) => ({ start: t, end: t, label: "a round of polling ended" }));
  return markRow("Polls", polls, 0.4, (height) => {
    const stems = visible(polls).map((poll) => upright(poll.start, 6, height - 6));
    return [stems.length ? path("stem", stems) : label("tick", 5, 14, "none in this span")];
  });
}

function markRows() {
  return [
    ...(view.actions.length || view.waits.length ? [actionRow()] : []),
    ...(view.faults.length ? [spanRow("Faults", view.faults)] : []),
    ...(view.warnings.length ? [warningRow()] : []),
    ...(view.samples.length ? [pollRow()] : []),
    ...(view.gaps.length ? [spanRow("Gaps", view.gaps)] : []),
  ];
}
