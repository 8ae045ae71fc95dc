// The rows of things that happened: actions, warnings, polls and gaps.

const TIER = 15;
const MOST_TOLD = 6;

// Each label takes the first tier with room. One that finds none is left to the tooltip.
function tieredLabels(marks, tiers, className, widest) {
  const taken = Array(tiers).fill(-Infinity);
  const [shapes, stems] = [[], []];
  let previous;
  for (const mark of marks) {
    const x = xOf(mark.start);
    const tier = taken.findIndex((edge) => edge < x);
    const room = Math.min(sight.width - x - 8, widest);
    if (tier < 0 || room < 30 || mark.label === previous) continue;
    const text = shortened(mark.label, room);
    const y = TIER * (tier + 1) - 1;
    shapes.push(label(className, x + 5, y, text));
    stems.push(upright(mark.start, y - 9, tiers * TIER + 6));
    taken[tier] = x + widthOf(text) + 12;
    previous = mark.label;
  }
  return [path("stem", stems), ...shapes];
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
    className: title.toLowerCase(),
    names: [title],
    title,
    height,
    shapes: () => [...backdrop(height), ...shapes(height)],
    describe: (t) => describeMarks(marks, t),
  });
}

function actionRow() {
  const tiers = clamp(view.actions.length, 1, 3);
  return markRow("Scenario", [...view.actions, ...view.waits], tiers, (height) => {
    const [actions, y] = [visible(view.actions), height - 7];
    return [
      path("wait", visible(view.waits).map((w) => `M${xOf(w.start)} ${y}H${xOf(w.end)}`)),
      ...tieredLabels(actions, tiers, "", 330),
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

const gapRow = () =>
  markRow("Gaps", view.gaps, 1, (height) => {
    const gaps = visible(view.gaps);
    return [
      ...tieredLabels(gaps, 1, "", 720),
      path("action", gaps.map((gap) => box(gap.start, gap.end, height - 8, height - 5))),
    ];
  });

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
    ...(view.warnings.length ? [warningRow()] : []),
    ...(view.samples.length ? [pollRow()] : []),
    ...(view.gaps.length ? [gapRow()] : []),
  ];
}
