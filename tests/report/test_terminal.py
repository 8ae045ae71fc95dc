import io
import shlex

import pytest
from msgspec.structs import replace
from rich.console import Console

from podtruth.check.finding import Finding, Standing
from podtruth.check.known.catalogue import catalogue, entry
from podtruth.check.reasons import Code, Reason
from podtruth.check.result import Attempt, Results, ScenarioResult
from podtruth.commands.arguments import parser
from podtruth.history.records import ClusterInfo, Gap, Stall, Wait
from podtruth.report.advice import advise
from podtruth.report.terminal import print_summary
from tests.story import Story, healthy_replica_set, stateful_set

CLUSTER = ClusterInfo(provider="embedded", version="1.24.3", nodes="simulated")
FROZEN = entry("statefulset-frozen-by-quota")


def showing(bug):
    standing = Standing("pitfall" if bug.pitfall else "known", (bug.id,), bug.link)
    found = Finding(rule="stale", what=f"sign of {bug.id}", start=0, at=0, standing=standing)
    return ScenarioResult(
        id=f"suites/test_x.py::test_{bug.id}",
        verdict="pass" if bug.pitfall else "known",
        bundle="bundles/b.zip",
        notes=("it took 3 s",),
        warnings=(f"beware of {bug.id}",),
        **{"pitfalls" if bug.pitfall else "findings": (found,)},
    )


@pytest.fixture
def summary(tmp_path):
    def summary(*scenarios, strict=False, verbose=False, **options):
        results = Results(cluster=CLUSTER, scenarios=scenarios, strict=strict)
        console = Console(file=(out := io.StringIO()), soft_wrap=True)
        print_summary(console, results, tmp_path, verbose=verbose, **options)
        return out.getvalue()

    return summary


def test_a_green_run_ends_with_a_line_for_each_bug(summary, tmp_path):
    taint = entry("daemonset-ignores-taint")
    assert summary(showing(FROZEN), showing(FROZEN), showing(taint)).splitlines()[-4:] == [
        f"  unreported {taint.title} (daemonset-ignores-taint)",
        f"  #112010    {FROZEN.title} (fixed in 1.25.0, 1.24.10, 1.23.16)",
        "3 known on Kubernetes 1.24.3, embedded, with simulated nodes",
        f"Report: {tmp_path}/index.html",
    ]


def test_a_green_run_ends_in_a_few_lines_and_names_every_bug_if_asked(summary):
    said = summary(*map(showing, catalogue()))
    assert len(said.splitlines()) <= 6 and "-v and the report list them" in said
    said = summary(*map(showing, catalogue()), verbose=True)
    for bug in catalogue():
        assert bug.title in said or bug.id in said or f"#{bug.url.rpartition('/')[2]}" in said


@pytest.mark.parametrize("options", [{"verbose": True}, {"strict": True}, {"bugs": {FROZEN.id}}])
def test_detail_is_given_when_it_is_asked_for(summary, options):
    other = showing(entry("daemonset-ignores-taint"))
    said = summary(showing(FROZEN), other, **options)
    assert f"sign of {FROZEN.id}" in said and "bundles/b.zip" in said
    assert ("sign of daemonset" in said) == ("bugs" not in options)


def test_what_a_users_own_scenario_measured_is_shown(summary):
    mine = replace(showing(FROZEN), id="suites/manifest/test_core.py::test_scale[web]")
    assert "Measured: it took 3 s" in summary(mine)


@pytest.mark.parametrize(
    ("record", "why"),
    [
        (
            Wait(32, 2, "the quota to be in force", met=False),
            "The scenario needed the quota to be in force, and after 30 s it gave up.",
        ),
        (Wait(2, 2, "a race", met=False), "The scenario needed a race, and did not get that."),
        (Stall(20, 10), "podtruth needed an unbroken record of the cluster, but the recorder saw"),
        (Gap(9, 5, "the watch of Pods fell behind"), "podtruth needed an unbroken record"),
    ],
)
def test_an_inconclusive_says_what_was_needed_and_what_to_try(summary, record, why):
    story = healthy_replica_set(Story())
    story.add(record)
    said = summary(replace(story.judge(33), id="t.py::test_a[b c-repeat2]"))
    assert f"  Why: {why}" in said
    assert "  Next: Run it alone: podtruth run --kubernetes=1.24.3 't.py::test_a[b c]'" in said


@pytest.mark.parametrize(
    ("name", "provider", "expected"),
    [
        ("watch all namespaces", "existing", {"all_namespaces": True, "context": "$(id) x"}),
        ("watch shop", "existing", {"command": "watch", "namespace": "shop"}),
        ("explore", "kind", {"command": "explore", "provider": "kind"}),
        ("t.py::test_a['; id]", "existing", {"paths": ["t.py::test_a['; id]"], "kubernetes": None}),
    ],
)
def test_the_advised_command_is_one_that_podtruth_takes(name, provider, expected):
    cluster = replace(CLUSTER, provider=provider, context="$(id) x")
    reason = Reason(Code.NEVER_REACHED, "never reached: a zone")
    result = ScenarioResult(id=name, verdict="inconclusive", reasons=(reason,))
    options = parser().parse_args(shlex.split(advise(result, cluster).command)[1:])
    assert {key: getattr(options, key) for key in expected} == expected


def test_a_failure_says_in_words_which_of_its_findings_are_known(tmp_path):
    story = stateful_set(Story("1.24.3"), 1, replicas=5)
    story.pod("web-1", "web", revision="r1")
    story.status("web", replicas=2, currentReplicas=2, updatedReplicas=7)
    story.at(2).ready("web-1")
    story.refuse("web")
    results = Results(cluster=story.header.cluster, scenarios=(story.judge(10),))

    print_summary(Console(file=(out := io.StringIO()), width=300), results, tmp_path)
    lines = out.getvalue().splitlines()
    marks = ("  New: no known", "updatedReplicas said", "  Known: ", "readyReplicas said", "Workar")
    places = [next(at for at, line in enumerate(lines) if mark in line) for mark in marks]
    assert places == sorted(places)


def test_the_longest_of_many_like_findings_stands_for_them_and_hides_no_other(summary):
    result = showing(FROZEN)
    [found] = result.findings
    many = [replace(found, what=f"wrong for {n} s", seconds=n) for n in (4, 9, 5, 6)]
    new = replace(found, what="unexplained", standing=Standing())
    text = summary(replace(result, verdict="fail", findings=(*many, new)))
    assert [line.strip() for line in text.splitlines() if "[stale" in line] == [
        "unexplained [stale]",
        "wrong for 9 s [stale, and 3 more times]",
    ]


def starved(name="t.py::test_a", **more):
    """25 findings that a busy machine leaves undecided, each with its own numbers."""
    reasons = [Reason(Code.DELAY, f"{n} s of delay was measured") for n in range(1, 26)]
    undecided = [
        Finding(
            rule="stale",
            uid=str(n),
            what=f"late {n}",
            start=0,
            at=0,
            seconds=3 + n / 10,
            excess=n / 10,
            standing=Standing("undecided", reason=reason),
        )
        for n, reason in enumerate(reasons, 1)
    ]
    return ScenarioResult(
        id=name, verdict="inconclusive", reasons=tuple(reasons), undecided=tuple(undecided), **more
    )


def test_one_cause_is_one_reason_with_its_count_and_hides_no_other(summary):
    result = starved()
    others = (Reason(Code.GAP, "a gap"), *(Reason(Code.NOT_WATCHED, f"no {k}") for k in "AB"))
    said = summary(replace(result, reasons=(*result.reasons, *others)))
    assert [line.rpartition("but ")[2] for line in said.splitlines() if "Why:" in line] == [
        "25 s of delay was measured (the worst of 25 findings).",
        "a gap.",
        "no A.",
        "no B.",
    ]
    assert said.count("[stale]") == 3 and "The report has 22 more." in said


def test_a_failure_is_not_buried_by_the_scenarios_of_a_busy_machine(summary):
    failed = replace(
        starved("t.py::test_bad"),
        verdict="fail",
        findings=(Finding(rule="stale", what="the real thing", start=0, at=0),),
    )
    lines = summary(failed, *(starved(f"t.py::test_{n}") for n in range(20))).splitlines()
    assert len(lines) < 40 and any("the real thing" in line for line in lines[-12:])
    (why,) = (line for line in lines if "Why:" in line)
    assert "the worst of 500 findings" in why


@pytest.mark.parametrize(
    ("code", "step", "budget"),
    [
        (Code.DELAY, "allow more lag", 11),
        (Code.GAP, "more CPU to spare", 3),
        (Code.NEVER_REACHED, "Find the cause on its timeline", 3),
    ],
)
def test_a_run_alone_is_not_advised_after_one(code, step, budget):
    result = starved(attempts=(Attempt(None, ()),) * 2)
    advice = advise(replace(result, reasons=(Reason(code, "so"), *result.reasons)), CLUSTER)
    assert advice.step.startswith("It ran 3 times") and step in advice.step
    assert parser().parse_args(shlex.split(advice.command)[1:]).budget == budget
