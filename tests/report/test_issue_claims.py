"""issue.md claims no more than was seen, and sends nobody to file what a maintainer would close."""

import subprocess
import sys
import zipfile

import pytest
from msgspec.structs import replace

from podtruth.check.known.catalogue import catalogue, entry
from podtruth.check.known.search import bugs_named, issue_address, number_of, related_numbers
from podtruth.errors import UsageError
from podtruth.history.file import encode_history, read_history
from podtruth.history.records import (
    CONTROLLER_MANAGER,
    Abort,
    Expect,
    Fault,
    Gap,
    Injected,
    Upgrade,
)
from podtruth.report.bundle.advice import advice as advice_for
from podtruth.report.bundle.reader import open_evidence
from podtruth.report.bundle.topic import topic_of
from podtruth.report.folder import write_file
from podtruth.results.evidence import draw, judged
from podtruth.results.repeats import mark_unrepeated
from tests.commands import podtruth, scenarios
from tests.known.test_entries import histories
from tests.report.test_bundle import HOSTILE, lying
from tests.report.test_issue import BUGS, issue, issue_of
from tests.story import Story, healthy_replica_set

FILE_IT = "a bug report"
ISSUES = "https://github.com/kubernetes/kubernetes/issues/"


def seeded(bug):
    return read_history(BUGS / f"{bug}.jsonl.gz")


def changed(history, *records, cluster=None, **header):
    info = replace(history.header.cluster, **(cluster or {}))
    header = replace(history.header, cluster=info, **header)
    return history._replace(header=header, records=[*records, *history.records])


def parts(history):
    advice, _, text = issue(history).partition("\n---\n")
    return advice, text


def healthy(*records):
    story = Story()
    healthy_replica_set(story)
    for record in records:
        story.add(record(story))
    return story.history(8)


def test_it_leads_with_the_harm_and_gives_the_cause_and_releases():
    text = issue_of("budget-misses-scaling")
    assert "### What happened?\n\n**What this bug can do:** An eviction is wrongly allowed" in text
    assert "`getExpectedScale` in `pkg/controller/disruption/disruption.go`" in text
    assert entry("budget-misses-scaling").cause in text
    assert "it began in 1.33.0, and it has not been fixed" in issue_of("daemonset-ignores-taint")


def test_it_names_real_fields_once_and_no_culprit_beside_the_cause():
    assert "ReplicaSet controller missed" not in issue_of("deployment-frozen-by-refusal")
    for bug, wanted in {
        "endpoints-miss-end-of-unready-pod": "- The count of `EndpointSlices.endpoints`",
        "deployment-rollback-called-complete": "`status.conditions[Progressing].reason`",
        "job-fails-on-resume": "- `status.conditions[Failed]`",
    }.items():
        assert issue(histories(entry(bug))[0]).count(wanted) == 1


def test_causes_survive_python_without_docstrings():
    code = "from podtruth.check.known.catalogue import *; print(all(b.cause for b in catalogue()))"
    assert subprocess.check_output([sys.executable, "-B", "-OO", "-c", code]) == b"True\n"


def test_a_finding_with_no_entry_gets_no_invented_cause():
    advice, text = parts(lying())
    assert "**Cause:** Not known." in text
    assert "can do" not in text
    assert "until the recording ended" in text
    assert "never recovered" not in text
    assert "only if it shows again" in advice
    assert "only if it shows again" not in parts(changed(lying(), showed_again=True))[0]


def test_a_users_entry_gives_its_own_harm_and_cause_as_text():
    symptom = {"rule": ["stale", "invented"], "kind": "ReplicaSet", "field": "readyReplicas"}
    symptom |= {"direction": "high", "max_size": 9, "max_seconds": 60}
    own = {"id": "ours", "title": "Ours", "url": "https://example.com/7", "symptoms": [symptom]}
    own |= {"harm": "Deploys go on too soon.", "cause": "It is @all <img src=x>"}
    advice, text = parts(changed(lying(), known=(own,)))
    assert "comment on <https://example.com/7>" in advice
    assert "can do:** Deploys go on too soon." in text
    assert "**Cause:** It is `@all <img src=x>`" in text


def test_a_local_build_goes_by_its_controller_manager():
    history = seeded("replicaset-availability-timer")
    built = history.header.cluster.version
    _, text = parts(changed(history, cluster={"version": "1.34.3", "controller_version": built}))
    assert f"on a local build, whose controller manager gives its version as `v{built}`" in text
    assert "on `v1.34.3`" not in text


def test_a_local_build_may_have_the_version_of_its_release():
    advice, text = parts(changed(lying(), local_build=True))
    assert FILE_IT not in advice
    assert "A local build, and no release" in text


@pytest.mark.parametrize(("t", "upgraded"), [(1.6, True), (5.9, False)])
def test_an_upgrade_counts_if_it_came_before_the_finding(t, upgraded):
    history = changed(lying(), Upgrade(t, "1.35.0"))
    assert ("Server Version: v1.35.0, upgraded from" in issue(history)) is upgraded


def test_faults_gates_and_injected_settings_are_named():
    fault = Fault(0.2, 0.1, "kill", CONTROLLER_MANAGER)
    gates = {"feature_gates": {"Example": True}}
    text = issue(changed(lying(), fault, Injected(0, "a quota"), cluster=gates))
    for said in ("kube-controller-manager was killed", "`Example=true`", "added `a quota`"):
        assert said in text
        assert said not in issue(lying())


@pytest.mark.parametrize(
    "record",
    [
        lambda story: Abort(2, "assertion", "1 != 2"),
        lambda story: Expect(2, story.subject("rs"), "readyReplicas", 5),
    ],
)
def test_a_users_own_check_is_not_to_be_filed(record):
    advice, text = parts(healthy(record))
    assert advice.startswith("Do not file this")
    assert "/sig" not in text
    advice, text = parts(changed(healthy(record), issue=f"{ISSUES}1234"))
    assert "no proof of a bug" in advice
    assert "failed a check of its own" in text


def test_a_failed_assert_stays_out_of_the_report_of_a_real_finding():
    advice, text = parts(changed(lying(), Abort(5.5, "assertion", "mine")))
    assert FILE_IT in advice
    assert "An assertion failed" not in text


def test_what_is_fixed_or_is_ordinary_lag_is_not_to_be_filed():
    assert "remedy is to upgrade" in parts(seeded("statefulset-availability-stuck"))[0]
    story = Story()
    healthy_replica_set(story)
    story.at(3).status("rs", readyReplicas=1)
    story.at(5).status("rs", readyReplicas=2)
    case, result = judged(changed(story.history(9), budget=0.5))
    late = replace(result, findings=tuple(f for f in result.findings if f.rule == "stale"))
    assert "ordinary lag" in advice_for(case, topic_of(case, late))


def drawn(folder, history, number):
    history = changed(history, scenario=f"test_x.py::test_x[repeat{number}]")
    case, result = judged(history)
    write_file(folder, result.history, encode_history(history))
    return draw(folder, history, case, result)


def test_what_is_only_undecided_gets_no_bundle(tmp_path):
    result = drawn(tmp_path, changed(lying(), Gap(6, 1.6, "the watch broke")), 1)
    assert (result.verdict, result.bundle) == ("inconclusive", None)


@pytest.mark.parametrize(("other", "held"), [(healthy(), True), (lying(), False)])
def test_what_no_other_repetition_showed_is_not_to_be_filed(tmp_path, other, held):
    results = [drawn(tmp_path, lying(), 1), drawn(tmp_path, other, 2)]
    mark_unrepeated(tmp_path, results)
    with zipfile.ZipFile(bundle := tmp_path / results[0].bundle) as archive:
        text = archive.read("issue.md").decode()
    assert ("did not show again" in text, FILE_IT in text) == (held, not held)
    assert issue(open_evidence(bundle).history) == text


def test_a_triaged_issue_gets_a_comment_whatever_the_catalogue_knows():
    advice, text = parts(changed(lying(), issue=f"{ISSUES}115735"))
    assert f"comment on <{ISSUES}115735>" in advice
    assert "also happens" not in text
    assert "/sig" not in text

    bug = entry("daemonset-ignores-removed-taint")
    _, same = parts(changed(seeded(bug.id), issue=f"{bug.url}#issuecomment-1"))
    assert "also happens" in same
    assert bug.cause in same

    advice, other = parts(changed(seeded(bug.id), issue=f"{ISSUES}115735"))
    assert f"comment on <{ISSUES}115735>" in advice
    assert f"looks like podtruth's entry `{bug.id}`" in other
    assert not any(claim in other for claim in ("also happens", bug.cause, bug.harm))


def test_check_takes_an_issue_and_its_bundle_keeps_it(tmp_path):
    (tmp_path / "history.jsonl").write_bytes(encode_history(lying()))
    podtruth("check", "history.jsonl", "--issue=#115735", "--out=out", cwd=tmp_path)
    bundle = tmp_path / "out" / scenarios(tmp_path / "out")["test_rs"]["bundle"]
    assert open_evidence(bundle).history.header.issue == f"{ISSUES}115735"


@pytest.mark.parametrize("text", ["", "0", "-4", "1 2", "web", "https://me:pw@x.org/1", HOSTILE])
def test_what_names_no_issue_is_refused(text):
    with pytest.raises(UsageError, match="--issue"):
        issue_address(text, "--issue")


def test_no_related_number_stands_for_a_bug():
    own = {number_of(bug.url) for bug in catalogue()}
    for bug in catalogue():
        for number in related_numbers(bug):
            if number in own:
                assert {number_of(found.url) for found in bugs_named(str(number))} == {number}
            else:
                with pytest.raises(UsageError, match=f"no entry for {number}.*{bug.id}"):
                    bugs_named(str(number))


def test_list_tells_a_related_number_from_a_bugs_own():
    assert "no entry for 132477" in (related := podtruth("list", "132477").stdout)
    assert "daemonset-ignores-removed-taint" in related
    assert "--bug" not in related
    own = podtruth("list", "132459").stdout
    assert "1 known bug." in own
    assert "--bug 132459" in own


@pytest.mark.cluster
@pytest.mark.slow
def test_the_marker_and_the_repetitions_reach_the_bundle(tmp_path):
    (tmp_path / "test_it.py").write_text("""
import pytest

@pytest.mark.issue(115735)
def test_marked(scenario):
    assert False

def test_once(scenario, request):
    scenario.apply("replicaset.yaml").wait_for_pods(ready=1)
    assert "repeat2" in request.node.name

@pytest.mark.issue("soon")
def test_mistaken(scenario):
    pass
""")
    done = podtruth(
        "run", "test_it.py", "--kubernetes=1.34.3", "--repeat=2", "--out=out", cwd=tmp_path
    )
    results = scenarios(tmp_path / "out")
    assert "@pytest.mark.issue takes one number" in done.stdout
    for name, said in (("marked", f"comment on <{ISSUES}115735>"), ("once", "did not show again")):
        with zipfile.ZipFile(tmp_path / "out" / results[f"test_{name}[repeat1]"]["bundle"]) as zip_:
            assert said in zip_.read("issue.md").decode()
