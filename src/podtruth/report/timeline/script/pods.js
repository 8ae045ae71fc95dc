// A lane for each pod. A crowd gets thin lanes without names, until the reader asks for them.

const LANE = 24; // as .pod in the style sheet
const CROWD = 30;
const CROWD_HEIGHT = 250;
const KEPT_SUFFIX = 6;

const isCulprit = (lane) => sight.finding?.culprits.includes(lane);

function laneShapes(lanes, pitch) {
  const inset = pitch === LANE ? 3 : pitch > 4 ? 0.5 : 0;
  const bars = Object.fromEntries(Object.keys(words).map((state) => [state, []]));
  const [restarts, labels, rings] = [[], [], []];
  lanes.forEach((lane, index) => {
    const { phases, revision } = lane;
    const top = index * pitch;
    if (isCulprit(lane) && inSight(sight.finding.start)) {
      rings.push(svg("circle", { class: "culprit", cx: xOf(sight.finding.start), cy: top + pitch / 2, r: 10 }));
    }
    phases.forEach(({ t, until, state, restarts: count }, i) => {
      if (state === "gone" || !inSight(t, until)) return;
      bars[state].push(box(t, until, top + inset, top + pitch - inset));
      const restarted = i > 0 && count > phases[i - 1].restarts && inSight(t);
      if (restarted) restarts.push(diamond(xOf(t), top + pitch / 2, pitch === LANE ? 8 : 4));
      const ringed = isCulprit(lane) && Math.abs(xOf(t) - xOf(sight.finding.start)) < 10;
      const indent = ringed ? 15 : restarted ? 11 : 5;
      const room = xOf(until) - xOf(t) - indent - 3;
      if (pitch < LANE || room < 30) return;
      const choices = restarted
        ? [`restarted; ${words[state]}`, "restarted", "restart"]
        : [...(revision ? [`${words[state]}, ${revision}`, `${state}, ${revision}`, revision] : [words[state]]), state];
      const text = choices.find((choice) => widthOf(choice) <= room);
      if (text) labels.push(label(`on-${state}`, xOf(t) + indent, top + 16, text));
    });
  });
  return [
    ...backdrop(lanes.length * pitch),
    ...Object.entries(bars).map(([state, parts]) => path(`pod-${state}`, parts)),
    path("restart", restarts),
    ...rings,
    ...labels,
  ];
}

function describeLane(lane, t) {
  const phase = stepAt(lane.phases, t);
  if (!phase) return { t, lines: [`Pod ${lane.name}: not seen yet`] };
  const cause = phase.version ? `resourceVersion ${phase.version}` : "by minReadySeconds";
  return {
    t: isNear(t, phase.t) ? phase.t : t,
    lines: [
      `Pod ${lane.name}: ${words[phase.state] ?? phase.state}`,
      `Since ${exact(phase.t)}, ${cause}`,
      phase.state !== "gone" && `For ${lasting(phase.until - phase.t)}`,
      phase.restarts && `Restarts: ${phase.restarts}`,
      lane.revision && `On ${lane.revision}`,
      lane.node && `Node: ${lane.node}`,
    ],
  };
}

// Pods differ in the ends of their names, so it is the middle that gives way.
function podName(lane) {
  const { name } = lane;
  const parts = [name.slice(0, -KEPT_SUFFIX), name.slice(-KEPT_SUFFIX)];
  return html("div", isCulprit(lane) ? "pod blamed" : "pod", ...parts.map((part) => html("span", "", part)));
}

function podRow(lanes, dense) {
  const pitch = dense ? CROWD_HEIGHT / lanes.length : LANE;
  return row({
    className: dense ? "pods dense" : "pods",
    names: dense ? [`${lanes.length} pods, one line each`] : lanes.map(podName),
    title: `The states of ${lanes.length} pods`,
    height: lanes.length * pitch,
    shapes: () => laneShapes(lanes, pitch),
    describe: (t, y) => describeLane(lanes[clamp(Math.floor(y / pitch), 0, lanes.length - 1)], t),
    stops: (line) => lanes[line].phases.map((phase) => phase.t),
    lines: lanes.length,
  });
}

function podSection(title, lanes) {
  let dense = lanes.length > CROWD;
  const toggle = html("button", "", "Show names");
  toggle.hidden = !dense;
  const heading = html("h2", "", title, toggle, key("pod-key"));
  const section = html("section", "", heading, podRow(lanes, dense));
  toggle.addEventListener("click", () => {
    dense = !dense;
    toggle.textContent = dense ? "Show names" : "Hide names";
    section.lastChild.replaceWith(podRow(lanes, dense));
    drawNow();
  });
  return section;
}
