// The chosen finding and the span in sight, kept in the address so that a view can be shared.

const ADDRESS_PAUSE_MS = 150; // browsers limit how often an address may change
let addressTimer;
let lastAddress;

function addressNow() {
  const parts = new URLSearchParams();
  if (sight.finding) parts.set("finding", view.findings.indexOf(sight.finding) + 1);
  const [from, to] = (sight.finding ?? view).window;
  if (Math.abs(sight.from - from) + Math.abs(sight.to - to) > breadth() / 1e4) {
    parts.set("from", Number(sight.from.toFixed(7)));
    parts.set("to", Number(sight.to.toFixed(7)));
  }
  return `#${parts}`;
}

function writeAddress() {
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => {
    if (lastAddress === addressNow()) return;
    lastAddress = addressNow();
    try {
      history.replaceState(null, "", lastAddress);
    } catch {
      // A sandboxed frame has no address of its own.
    }
  }, ADDRESS_PAUSE_MS);
}

function readAddress() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const [number, from, to] = ["finding", "from", "to"].map((name) => parseFloat(parts.get(name)));
  choose(view.findings[number - 1] ? number - 1 : 0);
  if (from < to && Number.isFinite(to - from)) look(from, to);
  lastAddress = addressNow();
}
