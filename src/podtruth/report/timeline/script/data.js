// The view of model.py, with its arrays named and each step given its end.

const byId = (id) => document.getElementById(id);
const { view, words, groups } = JSON.parse(byId("data").textContent);

const named = (rows, ...keys) =>
  rows.map((row) => Object.fromEntries(keys.map((key, i) => [key, row[i]])));
const ended = (steps) => steps.map((step, i) => ({ ...step, until: steps[i + 1]?.t ?? view.end }));

const asLevels = (rows) => ended(named(rows, "t", "said", "truth", "low", "high", "found"));

for (const limit of view.limits) limit.levels = asLevels(limit.levels);
for (const owner of view.owners) {
  owner.writes = named(owner.writes, "t", "version", "changes");
  owner.lanes = owner.lanes.map((index) => view.lanes[index]);
  for (const track of owner.tracks) {
    track.owner = owner;
    track.levels = asLevels(track.levels);
  }
}
for (const lane of view.lanes) {
  lane.phases = ended(named(lane.phases, "t", "state", "version", "restarts"));
}
const asMarks = (rows) => named(rows, "start", "end", "label", "detail");
for (const sort of ["actions", "waits", "warnings", "faults", "gaps"]) {
  view[sort] = asMarks(view[sort]);
}
view.states = view.states.map(([title, rows]) => ({ title, states: asMarks(rows) }));
for (const finding of view.findings) {
  finding.owner = view.owners[finding.owner];
  finding.closest = finding.closest.map((index) => view.lanes[index]);
  finding.culprits = finding.culprits.map((index) => view.lanes[index]);
  finding.limit = view.limits[finding.limit];
  finding.track = finding.owner?.tracks[finding.track];
}
