// The pointer and the wheel.

const DRAG_PIXELS = 5;
const SCROLL_PAUSE_MS = 400;
let drag;
let scrolledAt = -Infinity;

const xIn = (event) => clamp(event.clientX - plotLeft(), 0, sight.width);

function hover(event) {
  const plot = event.target.closest(".plot");
  const y = event.clientY - plot?.getBoundingClientRect().top;
  const told = plot && rowOf.get(plot).describe?.(timeAt(xIn(event)), y);
  showTip(told, event.clientX, event.clientY);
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
  hideTip();
  if (drag.mode === "select") return showZone(drag.x, x);
  if (drag.mode === "centre") return centreOn(x);
  pan(timeAt(drag.x) - timeAt(x));
  drag.x = x;
});

chart.addEventListener("pointerup", (event) => {
  const x = xIn(event);
  if (drag?.mode === "select" && Math.abs(x - drag.x) > DRAG_PIXELS) {
    look(timeAt(Math.min(x, drag.x)), timeAt(Math.max(x, drag.x)));
    hideTip();
  }
  drag = undefined;
});

chart.addEventListener("pointercancel", () => (drag = undefined));
chart.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hideTip());

addEventListener("scroll", (event) => (scrolledAt = event.timeStamp));
// A row takes the arrow keys while it has the focus, so a click must not give it that.
chart.addEventListener("mousedown", (event) => event.target.closest(".plot") && event.preventDefault());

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
  hideTip();
  if (event.shiftKey || Math.abs(across) > Math.abs(down)) {
    pan(((across || down) / sight.width) * breadth());
  } else {
    zoom(Math.exp(clamp(down * (event.ctrlKey ? 0.01 : 0.003), -1, 1)), timeAt(xIn(event)));
  }
}
chart.addEventListener("wheel", wheel, { passive: false });
