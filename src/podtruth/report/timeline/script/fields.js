// One status field: what it said and what was true, as two step lines.

const FIELD_SIZES = {
  large: { height: 156, top: 46, bottom: 24 },
  medium: { height: 76, top: 20, bottom: 20 },
  small: { height: 52, top: 10, bottom: 10 },
};

const isComparable = ({ said, truth }) => said !== null && truth !== null;
const disagrees = (level) => isComparable(level) && level.said !== level.truth;

const shown = (track, value) => track.labels[value] ?? value;

// Fitted to what is in sight, so that one pod in five hundred still shows when zoomed in.
function valueRange(levels, plain) {
  const values = levels.flatMap((l) => [l.said, l.truth]).filter((value) => value !== null);
  const high = values.reduce((a, b) => Math.max(a, b), 1);
  const low = values.reduce((a, b) => Math.min(a, b), high > 6 && plain ? high - 1 : 0);
  return [low, high];
}

function stepLine(levels, key, yOf) {
  return levels.map((level, i) => {
    if (level[key] === null) return "";
    const y = yOf(level[key]);
    const joined = i > 0 && levels[i - 1][key] !== null;
    return `${joined ? `V${y}` : `M${xOf(level.t)} ${y}`}H${xOf(level.until)}`;
  });
}

// The chosen finding's own numbers, as in the headline. Any other row names its widest finding.
function reading(track, levels) {
  const { finding } = sight;
  if (track.limit) {
    const level = levels.findLast((l) => l.t <= finding.at);
    return level && inSight(finding.at) ? { ...level, ...finding.reading } : undefined;
  }
  if (finding?.track === track && finding.reading) {
    const { at, reading } = finding;
    const level = levels.findLast((l) => l.t <= at);
    if (!inSight(finding.start, finding.end) || !(level && inSight(at, level.until))) return undefined;
    return { ...reading, t: Math.max(level.t, finding.start), until: Math.min(level.until, finding.end) };
  }
  const pixels = (level) => xOf(level.until) - xOf(level.t);
  const [level] = levels.filter((l) => l.found && disagrees(l)).sort((a, b) => pixels(b) - pixels(a));
  if (!level) return undefined;
  const [said, truth] = [level.said, level.truth].map((value) => shown(track, value));
  return { ...level, said_words: `status said ${said}`, truth_words: `true: ${truth}` };
}

function callouts({ t, until, said, truth, said_words, truth_words, expected }, yOf) {
  const beside = (value, above) => yOf(value) + (above ? -7 : 16);
  return [
    path("expected", expected ? [`M${xOf(t)} ${yOf(truth)}H${xOf(until)}`] : []),
    centred("of-said", t, until, beside(said, said > truth), said_words),
    centred(expected ? "of-finding" : "of-truth", t, until, beside(truth, said <= truth), truth_words),
  ];
}

function bracket({ start, end, lasted }) {
  if (!inSight(start, end)) return [];
  return [
    path("bracket", [`M${xOf(start)} 25v-6H${xOf(end)}v6`]),
    centred("of-finding", start, end, 14, lasted),
  ];
}

function fieldShapes(track, size) {
  const { height, top, bottom } = FIELD_SIZES[size];
  const levels = track.levels.filter((level) => inSight(level.t, level.until));
  const read = size === "small" ? undefined : reading(track, levels);
  const [low, high] = valueRange(read ? [...levels, read] : levels, !Object.keys(track.labels).length);
  const yOf = (value) =>
    height - bottom - ((clamp(value, low, high) - low) / (high - low)) * (height - top - bottom);
  const between = (a, b) => (level) => box(level.t, level.until, yOf(level[a]), yOf(level[b]));
  const wrong = levels.filter((level) => (track.limit ? level.found : disagrees(level)));
  const fits = (high - low) * 14 <= height - top - bottom;
  const values = fits ? Array.from({ length: high - low + 1 }, (_, i) => low + i) : [low, high];
  const writes = track.limit ? [] : track.owner.writes.filter((write) => inSight(write.t));
  const crowded = writes.length * 8 > sight.width; // their dots would only thicken the line
  const dots = (crowded ? [] : writes)
    .map((write) => [write.t, levels.findLast((level) => level.t <= write.t)?.said ?? null])
    .filter(([, said]) => said !== null);
  return [
    ...backdrop(height),
    path("grid", values.map((value) => `M0 ${yOf(value)}H${sight.width}`)),
    ...values.map((value) => label("tick", -6, yOf(value) + 4, shown(track, value), "end")),
    path("either", levels.filter((l) => l.low !== l.high).map(between("low", "high"))),
    path("lag", wrong.filter((level) => !level.found).map(between("said", "truth"))),
    path("wrong", wrong.filter((level) => level.found).map(between("said", "truth"))),
    path("truth", stepLine(levels, "truth", yOf)),
    path("said", stepLine(levels, "said", yOf)),
    path("write", dots.map(([t, v]) => `M${xOf(t)} ${yOf(v)}h0`)),
    ...(read ? callouts(read, yOf) : []),
    ...(size === "large" ? bracket(sight.finding) : []),
  ];
}

function describeField(track, pointer) {
  const write = stepAt(track.owner.writes, pointer);
  if (!write) return undefined;
  const t = isNear(pointer, write.t) ? write.t : Math.min(pointer, view.end);
  const { said, low, high } = track.levels.findLast((level) => level.t <= t) ?? track.levels[0];
  const range = [...new Set([low, high])].map((value) => shown(track, value)).join(" to ");
  const truth = low === null ? "not defined" : range;
  return {
    t,
    lines: [
      `${track.name} said ${shown(track, said) ?? "nothing"}; true: ${truth}`,
      `${track.owner.title} at ${exact(t)}`,
      `Written at ${exact(write.t)}, resourceVersion ${write.version}`,
      write.changes || "That write changed no counter",
    ],
  };
}

// A count of pods against the limit that a rollout broke.
const limitRow = ({ limit, owner, reading }) =>
  row({
    className: "field large",
    names: [html("b", "", limit.name), html("small", "", owner.title)],
    title: `The ${limit.name} of ${owner.title}, against their limit`,
    height: FIELD_SIZES.large.height,
    shapes: () => fieldShapes(limit, "large"),
    describe: (t) => {
      const level = stepAt(limit.levels, t);
      const lines = level && [`${limit.name}: ${level.said}; ${reading.truth_words}`, `Since ${exact(level.t)}`];
      return level && { t: isNear(t, level.t) ? level.t : t, lines };
    },
    stops: () => limit.levels.map((level) => level.t),
  });

function fieldRow(track, size) {
  // A long name breaks after a dot or a space, and failing that between its words.
  const breakable = (part) => part.split(/(?=[A-Z])/).flatMap((word) => [word, html("wbr")]);
  const name = track.name.split(/(?<=[. ])/).map((part) => html("span", "", ...breakable(part)));
  return row({
    className: `field ${size}`,
    names: size === "small" ? [html("div", "", ...name)] : [html("b", "", ...name), html("small", "", track.owner.title)],
    title: `${track.name} of ${track.owner.title}, reported against true`,
    height: FIELD_SIZES[size].height,
    shapes: () => fieldShapes(track, size),
    describe: (t) => describeField(track, t),
    stops: () => [...track.owner.writes, ...track.levels].map((step) => step.t),
  });
}
