// A row of states: a bar for each, with its own label.

const BAR = 20;
const MOST_CALLOUTS = 4;

// A label goes in its bar if it fits. Otherwise it goes above, and to the left if the right is short.
function stateLabels(states, tiers) {
  const taken = Array.from({ length: tiers }, () => []);
  return visible(states).flatMap((state) => {
    const [left, right] = [xOf(state.start), xOf(state.end)];
    if (widthOf(state.label) + 10 <= right - left) return [{ x: left + 5, tier: -1, text: state.label }];
    const text = shortened(state.label, sight.width - 8);
    const stem = Math.min(left + 2, (left + right) / 2);
    const x = Math.min(stem + 4, sight.width - widthOf(text) - 2);
    const end = x + widthOf(text) + 10;
    const tier = taken.findIndex((spans) => spans.every(([a, b]) => end < a || b < x));
    if (tier < 0) return []; // it is left to the tooltip
    taken[tier].push([x, end]);
    return [{ x, tier, text, stem }];
  });
}

function stateRow(index) {
  const { title, states } = view.states[index];
  // Sized once, for the span that is in sight now, as the scenario's row is.
  const needed = stateLabels(states, MOST_CALLOUTS).map((placed) => placed.tier + 1);
  const tiers = Math.max(states.length > 1 ? 1 : 0, ...needed);
  const top = tiers * TIER + 3;
  const baseline = (tier) => (tier < 0 ? top + 14 : top - 4 - tier * TIER);
  const look = (state) => (state.label === "deleted" ? "state-gone" : `state-${states.indexOf(state) % 2}`);
  const shapes = () => {
    const labels = stateLabels(states, tiers);
    const above = labels.filter(({ tier }) => tier >= 0);
    return [
      ...backdrop(top + BAR + 3),
      ...visible(states).map((state) => path(look(state), [box(state.start, state.end, top, top + BAR)])),
      path("stem", above.map(({ stem, tier }) => `M${stem} ${baseline(tier) - 8}V${top}`)),
      ...labels.map(({ x, tier, text }) => label(tier < 0 ? "on-state" : "", x, baseline(tier), text)),
    ];
  };
  return row({
    className: "states",
    names: title.split(/(?<=[a-z])(?=[A-Z])/).flatMap((word) => [word, html("wbr")]),
    title,
    height: top + BAR + 3,
    shapes,
    describe: (t) => describeMarks(states, t),
    stops: () => states.map((state) => state.start),
  });
}

const stateRows = (finding) =>
  [...new Set([...(finding?.subjects ?? []), ...view.surroundings])].map(stateRow);
