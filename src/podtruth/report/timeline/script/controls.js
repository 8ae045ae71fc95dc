// The pointer, the wheel, the buttons and the keyboard.

const [chart, tip, zone] = ["chart", "tip", "zone"].map(byId);
const DRAG_PIXELS = 5;
const SCROLL_PAUSE_MS = 400;
let drag;
let scrolledAt = -Infinity;

const plotLeft = () => chart.querySelector(".plot").getBoundingClientRect().left;
const xIn = (event) => clamp(event.clientX - plotLeft(), 0, sight.width);

function showZone(a, b) {
  zone.hidden = false;
  zone.style.left = `${plotLeft() - chart.getBoundingClientRect().left + Math.min(a, b)}px`;
  zone.style.width = `${Math.abs(a - b)}px`;
}

function hidePointer() {
  tip.hidden = zone.hidden = true;
}

function hover(event) {
  const plot = event.target.closest(".plot");
  const y = event.clientY - plot?.getBoundingClientRect().top;
  const told = plot && rowOf.get(plot).describe?.(timeAt(xIn(event)), y);
  if (!told) return hidePointer();
  showZone(xOf(told.t), xOf(told.t));
  tip.replaceChildren(...told.lines.filter(Boolean).map((line) => html("div", "", line)));
  tip.hidden = false;
  const { width, height } = tip.getBoundingClientRect();
  const below = event.clientY + 18 + height < innerHeight;
  const rightmost = document.documentElement.clientWidth - width - 6;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, rightmost))}px`;
  tip.style.top = `${below ? event.clientY + 18 : Math.max(0, event.clientY - height - 12)}px`;
}

function centreOn(x) {
  const [first, last] = view.window;
  pan(first + (x / sight.width) * (last - first) - (sight.from + sight.to) / 2);
}

chart.addEventListener("pointerdown", (event) => {
  if (event.button || !event.target.closest(".plot")) return;
  const moving = event.shiftKey || event.pointerType === "touch";
  const mode = event.target.closest(".overview") ? "centre" : moving ? "pan" : "select";
  drag = { mode, x: xIn(event) };
  hover(event);
  chart.setPointerCapture(event.pointerId);
  if (mode === "centre") centreOn(drag.x);
});

chart.addEventListener("pointermove", (event) => {
  if (!drag) return hover(event);
  const x = xIn(event);
  hidePointer();
  if (drag.mode === "select") return showZone(drag.x, x);
  if (drag.mode === "centre") return centreOn(x);
  pan(timeAt(drag.x) - timeAt(x));
  drag.x = x;
});

chart.addEventListener("pointerup", (event) => {
  const x = xIn(event);
  if (drag?.mode === "select" && Math.abs(x - drag.x) > DRAG_PIXELS) {
    look(timeAt(Math.min(x, drag.x)), timeAt(Math.max(x, drag.x)));
    hidePointer();
  }
  drag = undefined;
});

chart.addEventListener("pointercancel", () => (drag = undefined));
chart.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hidePointer());

addEventListener("scroll", (event) => {
  scrolledAt = event.timeStamp;
  hidePointer();
});

// The wheel must not trap a reader: a scroll that is under way goes on, and so does one that
// has nothing left to zoom out of.
function wheel(event) {
  if (!event.target.closest(".plot")) return;
  const unit = event.deltaMode ? 30 : 1;
  const [across, down] = [event.deltaX * unit, event.deltaY * unit];
  const whole = breadth() > (view.window[1] - view.window[0]) * 0.9999;
  const scrolling = event.timeStamp - scrolledAt < SCROLL_PAUSE_MS || (whole && down > 0);
  if (scrolling && !event.ctrlKey) return;
  event.preventDefault();
  hidePointer();
  if (event.shiftKey || Math.abs(across) > Math.abs(down)) {
    pan(((across || down) / sight.width) * breadth());
  } else {
    zoom(Math.exp(clamp(down * (event.ctrlKey ? 0.01 : 0.003), -1, 1)), timeAt(xIn(event)));
  }
}
chart.addEventListener("wheel", wheel, { passive: false });

function pivot() {
  const start = sight.finding?.start;
  return start !== undefined && inSight(start) ? start : (sight.from + sight.to) / 2;
}

function step(by) {
  const count = view.findings.length;
  if (count) choose((view.findings.indexOf(sight.finding) + by + count) % count);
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

for (const [id, command] of Object.entries(commands)) byId(id).addEventListener("click", command);
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !keys.has(event.key)) return;
  event.preventDefault();
  hidePointer();
  keys.get(event.key)();
});
findingButtons.forEach((button, index) =>
  button.addEventListener("click", () => {
    choose(index);
    chart.querySelector(".large")?.scrollIntoView({ block: "nearest" });
  }),
);

byId("inert").remove();
chart.hidden = false;
// On a narrow window the list would push the chart out of sight.
if (innerWidth < 760) byId("findings")?.removeAttribute("open");
byId("top").append(overviewRow(), axisRow());
choose(0);
// No shape depends on the chart's height, which changes whenever a section opens.
new ResizeObserver(() => plotWidth() === sight.width || redraw()).observe(chart);
