// The buttons and the keys. A row that has the focus has a cursor, which stands in for the pointer.

const cursor = { t: undefined, line: 0, anchor: undefined };

const focusedPlot = () => document.activeElement?.closest("#rows .plot");

function showCursor() {
  const plot = focusedPlot();
  if (!plot || !inSight(cursor.t)) return hideTip();
  const { describe, lines } = rowOf.get(plot);
  const { left, top, height } = plot.getBoundingClientRect();
  const y = ((cursor.line + 0.5) / lines) * height;
  const told = withoutSnapping(() => describe(cursor.t, y));
  showTip(told ?? { t: cursor.t, lines: [exact(cursor.t)] }, left + xOf(cursor.t), top + y);
  showZone(xOf(cursor.anchor ?? cursor.t), xOf(cursor.t));
}

function pivot() {
  const moments = [focusedPlot() ? cursor.t : undefined, sight.finding?.at];
  return moments.find((t) => inSight(t)) ?? (sight.from + sight.to) / 2;
}

function moveCursor(by) {
  const stops = rowOf.get(focusedPlot()).stops(cursor.line).toSorted((a, b) => by * (a - b));
  const from = pivot();
  cursor.t = stops.find((t) => by * (t - from) > 0 && isInRun(t)) ?? from;
  if (!inSight(cursor.t)) pan(cursor.t - (sight.from + sight.to) / 2);
}

function changeLine(by) {
  const plot = focusedPlot();
  let line = cursor.line + by;
  if (line < 0 || line >= rowOf.get(plot).lines) {
    const plots = [...byId("rows").querySelectorAll(".plot")].filter(isOpen);
    const next = plots[plots.indexOf(plot) + by];
    if (!next) return;
    next.focus({ preventScroll: true });
    line = by > 0 ? 0 : rowOf.get(next).lines - 1;
  }
  cursor.line = line;
  revealLine();
}

function revealLine() {
  const { top, height } = focusedPlot().getBoundingClientRect();
  const pitch = height / rowOf.get(focusedPlot()).lines;
  const above = top + cursor.line * pitch - byId("top").offsetHeight;
  scrollBy(0, Math.min(above, Math.max(0, top + (cursor.line + 1) * pitch - innerHeight)));
}

// As a drag does: the first press marks one end of a span, and the second zooms to it.
function markSpan() {
  const { anchor, t } = cursor;
  cursor.anchor = anchor === undefined ? t : undefined;
  if (anchor !== undefined && anchor !== t) look(Math.min(anchor, t), Math.max(anchor, t));
}

function step(by) {
  const [count, focused] = [view.findings.length, focusedPlot()];
  if (!count) return;
  choose((view.findings.indexOf(sight.finding) + by + count) % count);
  Object.assign(cursor, { t: undefined, anchor: undefined });
  if (focused) chart.querySelector(".large .plot, .extent .plot").focus();
}

const commands = {
  closer: () => zoom(1 / 2, pivot()),
  farther: () => zoom(2, pivot()),
  whole: () => look(...view.window),
  back: () => step(0),
  next: () => step(1),
};
const keys = new Map([
  ["+", commands.closer],
  ["=", commands.closer],
  ["-", commands.farther],
  ["0", commands.whole],
  ["f", commands.back],
  ["n", commands.next],
  ["p", () => step(-1)],
  ["ArrowLeft", () => pan(-breadth() / 5)],
  ["ArrowRight", () => pan(breadth() / 5)],
]);
const rowKeys = new Map([
  ["ArrowLeft", () => moveCursor(-1)],
  ["ArrowRight", () => moveCursor(1)],
  ["ArrowUp", () => changeLine(-1)],
  ["ArrowDown", () => changeLine(1)],
  ["Enter", markSpan],
  ["Escape", () => document.activeElement.blur()],
]);

for (const [id, command] of Object.entries(commands)) byId(id).addEventListener("click", command);
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const command = (focusedPlot() && !event.shiftKey && rowKeys.get(event.key)) || keys.get(event.key);
  if (!command) return;
  event.preventDefault();
  command();
  if (focusedPlot()) cursor.t = pivot();
  showCursor();
});

document.addEventListener("focusin", () => {
  if (!focusedPlot()) return;
  Object.assign(cursor, { t: pivot(), line: 0 });
  showCursor();
});
document.addEventListener("focusout", (event) => {
  if (!event.relatedTarget?.closest(".plot")) cursor.anchor = undefined;
  hideTip();
});
addEventListener("scroll", showCursor);
