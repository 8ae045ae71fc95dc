"""On what, and under what conditions, a finding was seen. A report may claim no more than that."""

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.check.known.entry import Bug
from podtruth.history.records import Fault, Gap, Header, Upgrade
from podtruth.report import markdown
from podtruth.report.bundle.topic import Topic
from podtruth.text import one_line
from podtruth.versions import Version

MAX_LISTED = 5


def is_local_build(header: Header) -> bool:
    """Older histories tell only by a controller manager whose version differs from the server's."""
    return header.local_build or header.cluster.controller_version is not None


def controller_versions(case: Case, finding: Finding) -> list[str]:
    """Those that had run by the time that the finding was established, the last of them then."""
    cluster = case.replay.header.cluster
    upgrades = [u.version for u in case.replay.records(Upgrade) if u.t <= finding.at]
    return [cluster.controller_version or cluster.version, *upgrades]


def seen_on(case: Case, finding: Finding) -> str:
    *earlier, version = (markdown.code(f"v{v}") for v in controller_versions(case, finding))
    text = version
    if is_local_build(case.replay.header):
        text = f"a local build, whose controller manager gives its version as {version}"
    if earlier:
        text += f", after an upgrade from {earlier[0]}"
    if gates := case.replay.header.cluster.feature_gates:
        text += f", with the feature gates {_gates(gates)}"
    if _faults(case, finding):
        text += ", after an injected fault"
    return text


def version_lines(case: Case, finding: Finding) -> list[str]:
    header, (*earlier, version) = case.replay.header, controller_versions(case, finding)
    if earlier:
        return [f"Server Version: v{version}, upgraded from v{earlier[0]}"]
    lines = [f"Server Version: v{header.cluster.version}"]
    if is_local_build(header):
        lines.append(f"A local build, and no release. Its controller manager: v{version}")
    return lines


def conditions(case: Case, topic: Topic) -> list[str]:
    """What the run had that an ordinary cluster has not."""
    parts, lead = [], topic.lead
    if faults := _faults(case, lead):
        listed = "; ".join(map(markdown.code, faults[:MAX_LISTED]))
        parts.append(
            f"podtruth injected a fault: {listed}. This run does not show that it happens without."
        )
    if gates := case.replay.header.cluster.feature_gates:
        parts.append(f"These feature gates were set: {_gates(gates)}.")
    if injected := dict.fromkeys(setting for f in topic.findings for setting in f.injected):
        listed = " and ".join(map(markdown.code, injected))
        parts.append(f"podtruth added {listed} to the workload, whose own manifest lacks that.")
    if case.replay.header.passive:
        parts.append("podtruth only watched this cluster, so it does not know what set this off.")
    if any(gap.since <= lead.end and lead.start <= gap.t for gap in case.replay.records(Gap)):
        parts.append("The recording has a gap in that time, which `timeline.html` shows.")
    return parts


def releases(case: Case, finding: Finding, bug: Bug) -> str:
    text = f"This run was on {seen_on(case, finding)}. By podtruth's catalogue, "
    text += (
        f"it began in {listed(bug.introduced)}" if bug.introduced else "no first release is known"
    )
    text += (
        f", and it is fixed in {listed(bug.fixed)}."
        if bug.fixed
        else ", and it has not been fixed."
    )
    return f"{text} Where it is behind a gate, it needs {_gates(bug.gates)}." if bug.gates else text


def listed(versions: tuple[str, ...]) -> str:
    return ", ".join(map(str, sorted(map(Version.parse, versions))))


def _faults(case: Case, finding: Finding) -> list[str]:
    faults = (f for f in case.replay.records(Fault) if f.sort != "upgrade")
    return list(
        dict.fromkeys(one_line(str(f)).replace("`", "") for f in faults if f.since <= finding.at)
    )


def _gates(gates: dict[str, bool]) -> str:
    return markdown.code(",".join(f"{gate}={str(on).lower()}" for gate, on in gates.items()))
