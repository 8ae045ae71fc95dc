// Rows and the shapes in them. Text enters the page here alone, and only ever as text.

const SVG = "http://www.w3.org/2000/svg";
const rowOf = new WeakMap();

function html(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// Many shapes of one look are one path, which is what keeps hundreds of pods quick.
const path = (className, parts) => svg("path", { class: className, d: parts.join("") });
const label = (className, x, y, text, anchor = "start") =>
  svg("text", { class: className, x, y, "text-anchor": anchor }, text);
const upright = (t, top, bottom) => `M${xOf(t)} ${top}V${bottom}`;
const diamond = (x, y, r) => `M${x} ${y - r}l${r} ${r}l${-r} ${r}l${-r} ${-r}Z`;

function box(start, end, top, bottom) {
  const left = xOf(start);
  return `M${left} ${top}H${Math.max(xOf(end), left + 1)}V${bottom}H${left}Z`;
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "12px system-ui, sans-serif";
const widthOf = (text) => ruler.measureText(text).width;

function shortened(text, room) {
  if (widthOf(text) <= room) return text;
  let length = Math.floor((text.length * room) / widthOf(text));
  while (length > 0 && widthOf(`${text.slice(0, length)}…`) > room) length--;
  return `${text.slice(0, length)}…`;
}

function centred(className, start, end, y, text) {
  const half = widthOf(text) * 0.6; // with room for bold
  const x = clamp((xOf(start) + xOf(end)) / 2, half, sight.width - half);
  return label(className, x, y, text, "middle");
}

// `shapes()` draws what is in sight; `describe(t, y)` gives a tooltip's lines and its moment.
// `stops(line)` gives the moments at which the keyboard's cursor halts, in one of its `lines`.
function row({ className = "", names, title, height, shapes, describe, stops, lines = 1 }) {
  const plot = svg("svg", { class: "plot", height, role: "img", "aria-label": title });
  if (stops) plot.setAttribute("tabindex", 0);
  rowOf.set(plot, { shapes, describe, stops, lines });
  return html("div", `row ${className}`, html("div", "names", ...names), plot);
}

function backdrop(height) {
  const { finding } = sight;
  const found = finding && inSight(finding.start, finding.end) ? [finding] : [];
  const gaps = view.gaps.filter((gap) => inSight(gap.start, gap.end));
  return [
    path("wash", found.map((f) => box(f.start, f.end, 0, height))),
    path("gap", gaps.map((gap) => box(gap.start, gap.end, 0, height))),
    path("grid", ticks().map((tick) => upright(tick.t, 0, height))),
    path("edge", found.filter((f) => inSight(f.start)).map((f) => upright(f.start, 0, height))),
  ];
}

let drawing = false;

function redraw() {
  if (drawing) return;
  drawing = true;
  requestAnimationFrame(() => {
    drawing = false;
    drawNow();
  });
}

const plotWidth = () => Math.max(document.querySelector(".plot").getBoundingClientRect().width, 1);

function measure() {
  sight.width = plotWidth();
}

const isOpen = (plot) => !plot.closest("details:not([open])");

function drawNow() {
  measure();
  for (const plot of document.querySelectorAll(".plot")) {
    if (isOpen(plot)) plot.replaceChildren(...rowOf.get(plot).shapes());
  }
  byId("span").textContent = `${lasting(breadth())} in view`;
}
