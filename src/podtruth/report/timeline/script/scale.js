// Which span of time is in sight, and where a moment falls in it.

const NARROWEST = 0.00005;
const SNAP_PIXELS = 6;
const sight = { from: view.window[0], to: view.window[1], width: 1, finding: undefined };

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const breadth = () => sight.to - sight.from;
const xOf = (t) => clamp(((t - sight.from) / breadth()) * sight.width, 0, sight.width);
const timeAt = (x) => sight.from + (x / sight.width) * breadth();
const inSight = (start, end = start) => end >= sight.from && start <= sight.to;
const isInRun = (t) => view.window[0] <= t && t <= view.window[1];

function look(from, to) {
  const [first, last] = view.window;
  const span = clamp(to - from, NARROWEST, last - first);
  sight.from = clamp(from, first, last - span);
  sight.to = sight.from + span;
  redraw();
  writeAddress();
}

function zoom(factor, pivot) {
  const allowed = Math.max(factor, NARROWEST / breadth());
  look(pivot - (pivot - sight.from) * allowed, pivot + (sight.to - pivot) * allowed);
}

const pan = (seconds) => look(sight.from + seconds, sight.to + seconds);

function ticks() {
  const least = (breadth() * (breadth() > 1 && sight.width < 500 ? 56 : 84)) / sight.width;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= least);
  const digits = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  const found = [];
  for (let n = Math.ceil(sight.from / step); n * step <= sight.to; n++) {
    found.push({ t: n * step, label: `${(n * step).toFixed(digits)} s` });
  }
  return found;
}

// The step that begins under the pointer, or else the one in force there.
function stepAt(steps, t) {
  const near = steps.filter((step) => isNear(t, step.t));
  if (!near.length) return steps.findLast((step) => step.t <= t);
  return near.reduce((a, b) => (Math.abs(a.t - t) < Math.abs(b.t - t) ? a : b));
}

let snapping = true;

// The keyboard's cursor is exact, and reaches steps that are too close together for a pointer.
function withoutSnapping(read) {
  snapping = false;
  const value = read();
  snapping = true;
  return value;
}

function isNear(t, start, end = start) {
  const reach = snapping ? (SNAP_PIXELS / sight.width) * breadth() : 0;
  return start - reach <= t && t <= end + reach;
}

const exact = (t) => `${t.toFixed(6)} s`;

function lasting(seconds) {
  if (seconds >= 1) return `${seconds.toFixed(1)} s`;
  return `${Number((seconds * 1000).toPrecision(3))} ms`;
}
