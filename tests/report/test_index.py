import html
import re
from pathlib import Path

import pytest

from podtruth.check.finding import Finding, Standing
from podtruth.check.known.catalogue import catalogue, entry
from podtruth.check.known.entry import source
from podtruth.check.reasons import Code, Reason
from podtruth.check.result import Results, ScenarioResult
from podtruth.history.file import encode_history, read_history
from podtruth.history.records import ClusterInfo
from podtruth.report.folder import write_file
from podtruth.report.index import render_index
from podtruth.results.evidence import draw, judged
from tests.report.browser import chromium, opened

CLUSTER = ClusterInfo(provider="embedded", version="1.24.3", nodes="simulated")
HOSTILE = '"></script><img src=x onerror=alert(1)>\u202e'


def finding(what="web said 1", **facts):
    return Finding(**{"rule": "stale", "what": what, "start": 1, "at": 1} | facts)


def known_as(link, *bugs):
    return Standing("known", bugs, link)


def index(*scenarios, cluster=CLUSTER):
    return render_index(Results(cluster=cluster, scenarios=scenarios))


def links(page):
    found = map(html.unescape, re.findall(r'<a [^>]*href="([^"]*)"', page))
    return {link for link in found if not link.startswith("#")}


def test_the_gravest_verdicts_come_first():
    verdicts = ["skipped", "pass", "known", "inconclusive", "fail"]
    page = index(*(ScenarioResult(id=f"t.py::test_{v}_one", verdict=v) for v in verdicts))
    assert re.findall(r'<article class="(\w+)', page) == verdicts[::-1]
    assert "Kubernetes <b>1.24.3</b> · embedded · simulated nodes" in page


def test_a_new_finding_comes_before_known_and_undecided_ones():
    bug = entry("statefulset-frozen-by-quota")
    known = [finding(f"old {n}", standing=known_as(bug.url, bug.id)) for n in range(3)]
    result = ScenarioResult(
        id="t",
        verdict="fail",
        findings=(*known, finding("fresh")),
        undecided=(
            finding("unsure", standing=Standing("undecided", reason=Reason(Code.GAP, "a gap"))),
        ),
        reasons=(Reason(Code.GAP, "the watch expired"),),
    )
    page = html.unescape(index(result))
    order = ["fresh", bug.title, "old 0", "old 2", "unsure", "undecided: a gap", "watch expired"]
    assert sorted(order, key=page.index) == order
    assert links(page) == {bug.url}


def test_an_older_results_borrowed_link_is_shown_as_related():
    bug = entry("statefulset-availability-stuck")
    known = finding(standing=known_as(bug.related[0], bug.id))
    page = html.unescape(index(ScenarioResult(id="t", verdict="known", findings=(known,))))
    assert page.index('id="unreported"') < page.index(bug.title) and 'id="reported"' not in page
    assert page.index("Related:") < page.index("#123918")


def test_a_catalogued_title_is_not_lent_to_another_address():
    bug = catalogue()[0]
    known = finding(standing=known_as("https://example.test/", bug.id))
    page = html.unescape(index(ScenarioResult(id="t", verdict="known", findings=(known,))))
    assert bug.title not in page
    assert ">https://example.test/</a>" in page


def test_a_scenario_links_to_its_files():
    paths = {"timeline": "s/a-1/timeline.html", "bundle": "b/a.zip", "history": "s/history.jsonl"}
    assert links(index(ScenarioResult(id="t", verdict="pass", **paths))) == set(paths.values())


@pytest.mark.parametrize(
    "link",
    [
        "javascript:alert(1)",
        " javascript:alert(1)",
        "data:text/html,x",
        "file:///etc/passwd",
        "//example.test/x",
        "\\\\example.test\\x",
        "/etc/passwd",
        "../x",
        "a/../../x",
        "a/%2e%2e/x",
        "https://github.com@example.test/",
        "",
    ],
)
def test_an_unsafe_link_is_no_link(link):
    paths = dict.fromkeys(("timeline", "bundle", "history"), link)
    result = ScenarioResult(
        id="t", verdict="known", findings=(finding(standing=known_as(link)),), **paths
    )
    assert links(index(result)) == set()


def test_a_file_cannot_be_a_web_address():
    result = ScenarioResult(id="t", verdict="pass", timeline="https://example.test/x")
    assert links(index(result)) == set()


@pytest.mark.parametrize(
    ("verdicts", "strict", "headline"),
    [
        ("pass known skipped", False, "This run is good"),
        ("pass known", True, "This run failed"),
        ("pass inconclusive", False, "This run is inconclusive"),
        ("fail inconclusive", False, "This run failed"),
        ("skipped", False, "This run judged nothing"),
    ],
)
def test_it_opens_with_whether_the_run_is_good(verdicts, strict, headline):
    scenarios = tuple(ScenarioResult(id=v, verdict=v) for v in verdicts.split())
    page = render_index(Results(cluster=CLUSTER, scenarios=scenarios, strict=strict))
    assert f"<h1>{headline}</h1>" in page


def test_a_link_to_source_is_no_report():
    known = finding(standing=known_as(source("job/job_controller.go"), "ours"))
    page = index(ScenarioResult(id="t", verdict="known", findings=(known,)))
    assert 'id="unreported"' in page and 'id="reported"' not in page
    assert ">source: pkg/controller/job/job_controller.go</a>" in page


def test_an_inconclusive_scenario_says_what_to_try():
    page = index(
        ScenarioResult(
            id="t.py::test_a", verdict="inconclusive", reasons=(Reason(Code.ERROR, "it broke"),)
        )
    )
    assert "it broke" in page and "podtruth run --kubernetes=1.24.3 t.py::test_a</code>" in page


REAL_BUGS = {
    "statefulset-frozen-by-quota": "reported",
    "job-done-in-time-fails": "reported",
    "daemonset-ignores-taint": "unreported",
    "statefulset-ready-while-stopping": "by-design",
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A results folder of real histories, one of each sort of bug."""
    path, scenarios = tmp_path_factory.mktemp("run"), []
    for bug in REAL_BUGS:
        history = read_history(Path(__file__).parents[1] / f"seeded/bugs/{bug}.jsonl.gz")
        case, result = judged(history)
        write_file(path, result.history, encode_history(history))
        scenarios.append(draw(path, history, case, result))
    (path / "index.html").write_text(index(*scenarios), "utf-8")
    return path


def test_in_a_browser_each_bug_has_its_status_fix_and_workaround(run):
    with chromium() as browser, opened(browser, run / "index.html") as page:
        assert page.inner_text("h1") == "This run is good"
        for bug, section in REAL_BUGS.items():
            card = page.locator(f"#{section} .bug", has_text=entry(bug).title).inner_text()
            assert entry(bug).workaround in card
            assert all(release in card for release in entry(bug).fixed)


def test_in_a_browser_every_link_leads_where_its_label_says(run):
    files = {"timeline": "timeline.html", "history": "history.jsonl", "bundle": ".zip"}
    with chromium() as browser:
        with opened(browser, run / "index.html") as page:
            found = page.locator("a").evaluate_all(
                "all => all.map((a) => [a.textContent, a.getAttribute('href')])"
            )
            ids = page.locator("section").evaluate_all("all => all.map((s) => s.id)")
        followed = set()
        for label, address in set(map(tuple, found)):
            path, _, part = address.partition("#")
            if not path:
                assert part in ids and label.endswith(part.replace("-", " "))
            elif label in files:
                assert address.endswith(files[label]) and (run / path).is_file()
            elif thread := re.fullmatch(r"(\S+)#(\d+)", label):
                assert re.fullmatch(f"https://github.com/{thread[1]}/\\w+/{thread[2]}", address)
            elif address.startswith("https://"):
                assert address.endswith(label.removeprefix("source: "))
                assert label.startswith("source: ") == ("/blob/" in address)
            else:
                followed.add(part)
                with opened(browser, run / path, address=f"#{part}") as page:
                    assert label in page.inner_text("h1")
                    numbers = re.search(r"said (\S+) ", label)
                    chart = page.locator(".large text").all_text_contents()
                    assert not numbers or f"status said {numbers[1].rstrip(',')}" in chart
        assert {"finding=1", "finding=2"} <= followed


def test_a_run_without_scenarios_says_so():
    assert "No scenarios were run" in index()


def test_in_a_browser_hostile_text_stays_text_and_links_work(tmp_path):
    reason = Reason(Code.ERROR, HOSTILE)
    texts = {"reasons": (reason,), "warnings": (HOSTILE,), "notes": (HOSTILE,)}
    found = finding(HOSTILE, rule=HOSTILE, standing=Standing("known", (HOSTILE,), HOSTILE, reason))
    result = ScenarioResult(
        id=HOSTILE, verdict="fail", findings=(found,), timeline="a/t.html", bundle=HOSTILE, **texts
    )
    path = tmp_path / "index.html"
    cluster = ClusterInfo(provider=HOSTILE, version=HOSTILE, nodes=HOSTILE)
    path.write_text(index(result, cluster=cluster), "utf-8")
    with chromium() as browser, opened(browser, path, width=360) as page:
        assert "<img src=x onerror=alert(1)>" in page.inner_text("li")
        assert page.locator("img, script").count() == 0
        assert "\u202e" not in page.content()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.locator("nav a").evaluate("a => a.href") == (tmp_path / "a/t.html").as_uri()
