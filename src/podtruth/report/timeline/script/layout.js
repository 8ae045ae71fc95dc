// The order of the rows: the chosen finding's field, then its pods, then everything else.

const MOST_OPEN = 3;
const MOST_CLOSE = 4;
const FEW = 6; // pods, among which one is found at a glance

function key(id) {
  const copy = byId(id).cloneNode(true);
  copy.removeAttribute("id");
  return copy;
}

const fieldSection = (title, rows, keyed) =>
  html("section", "", html("h2", "", title, keyed ? key("field-key") : ""), ...rows);

function ownerSection(owner, tracks, open) {
  const count = `${tracks.length}${tracks.length < owner.tracks.length ? " more" : ""}`;
  const summary = html("summary", "", `${owner.title}: ${count} field${tracks[1] ? "s" : ""}`);
  const details = html("details", "", summary, ...tracks.map((track) => fieldRow(track, "small")));
  details.open = open;
  details.addEventListener("toggle", redraw);
  return details;
}

// A finding that is about no one field still needs its extent drawn.
const findingRow = (finding) =>
  row({
    className: "extent",
    names: [html("b", "", "Finding")],
    title: finding.message,
    height: 30,
    shapes: () => [...backdrop(30), ...bracket(finding)],
    describe: (t) =>
      isNear(t, finding.start, finding.end) ? { t, lines: [finding.message] } : undefined,
    stops: () => [finding.start, finding.end],
  });

function sections(finding) {
  const parts = [...markRows(), ...stateRows(finding)];
  if (finding?.track) {
    parts.push(fieldSection("Status against the truth", [fieldRow(finding.track, "large")], true));
  } else if (finding?.limit) {
    parts.push(fieldSection("The count against its limit", [limitRow(finding)], false));
  } else if (finding) {
    parts.push(findingRow(finding));
  }

  const own = new Set(finding?.owner?.lanes);
  const others = view.lanes.filter((lane) => !own.has(lane));
  if (finding && (own.size || others.length) > CROWD) {
    parts.push(podSection("Pods that changed closest to it", finding.closest.slice(0, MOST_CLOSE)));
  } else if (finding?.culprits.length && (own.size || others.length) > FEW) {
    parts.push(podSection("The pod that it is about", finding.culprits));
  }
  if (own.size) parts.push(podSection(`Pods of ${finding.owner.title}`, [...own]));

  const found = new Set(view.findings.map((other) => other.track).filter(Boolean));
  const rows = [...found].filter((t) => t !== finding.track).map((t) => fieldRow(t, "medium"));
  if (rows.length) parts.push(fieldSection("Other fields with findings", rows, !finding.track));
  if (others.length) parts.push(podSection(own.size ? "Other pods" : "Pods", others));

  const open = found.size ? [] : view.owners.filter((o) => !o.dependent).slice(0, MOST_OPEN);
  const rest = view.owners
    .map((owner) => [owner, owner.tracks.filter((track) => !found.has(track))])
    .filter(([, tracks]) => tracks.length)
    .map(([owner, tracks]) => ownerSection(owner, tracks, open.includes(owner)));
  if (rest.length) parts.push(fieldSection("Fields without findings", rest, !found.size));
  return parts.length ? parts : [html("p", "quiet", "Nothing was recorded.")];
}

const findingButtons = [...document.querySelectorAll("#findings button")];

function choose(index) {
  const finding = (sight.finding = view.findings[index]);
  look(...(finding ?? view).window);
  measure();
  byId("rows").replaceChildren(...sections(finding));
  findingButtons.forEach((button, i) => button.setAttribute("aria-current", i === index));
  if (finding) {
    // A span a word, so that no line ends inside a pod's name or before a unit.
    const parts = finding.message.split(/ (?!m?s\b)/);
    byId("headline").replaceChildren(...parts.flatMap((part) => [html("span", "", part), " "]));
    const standing = byId(`standing-${groups[index]}`);
    for (const block of document.querySelectorAll(".group")) block.hidden = block !== standing;
    standing.querySelector(".remarks").textContent = finding.remarks;
    byId("moments")?.toggleAttribute("hidden", index > 0);
  }
  drawNow();
}
