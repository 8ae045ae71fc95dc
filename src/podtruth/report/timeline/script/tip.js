// The tooltip and the band that marks a moment or a span, for the pointer and the keyboard alike.

const [chart, tip, zone] = ["chart", "tip", "zone"].map(byId);

const plotLeft = () => chart.querySelector(".plot").getBoundingClientRect().left;

function showZone(a, b) {
  zone.hidden = false;
  zone.style.left = `${plotLeft() - chart.getBoundingClientRect().left + Math.min(a, b)}px`;
  zone.style.width = `${Math.abs(a - b)}px`;
}

function hideTip() {
  tip.hidden = zone.hidden = true;
}

function showTip(told, x, y) {
  if (!told) return hideTip();
  showZone(xOf(told.t), xOf(told.t));
  tip.replaceChildren(...told.lines.filter(Boolean).map((line) => html("div", "", line)));
  tip.hidden = false;
  const { width, height } = tip.getBoundingClientRect();
  const below = y + 18 + height < innerHeight;
  const rightmost = document.documentElement.clientWidth - width - 6;
  tip.style.left = `${Math.max(0, Math.min(x + 14, rightmost))}px`;
  tip.style.top = `${below ? y + 18 : Math.max(0, y - height - 12)}px`;
}
