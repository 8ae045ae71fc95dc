"""A results folder as a reader meets it: what stands together, the links, and a narrow screen."""

import zipfile

import pytest
from msgspec.structs import replace

from podtruth.check.baseline.changes import Change, Changes
from podtruth.check.result import Results
from podtruth.history.file import read_history
from podtruth.report.grid.columns import Column
from podtruth.report.grid.model import Grid
from podtruth.report.grid.page import render_grid_page
from podtruth.report.index import render_index
from podtruth.report.timeline.page import render_timeline
from podtruth.results.evidence import draw, judged
from tests.report.browser import chromium, opened
from tests.report.test_subjects import AGENT, EVERY_POD, TAINT, kubectl, lost_node

KNOWN = "A rollout removes an available pod in place of one that is not yet available"
LONG = "w" * 200
# Whatever is in sight and ends past the edge, unless it is in a table that scrolls by itself.
OFF_SCREEN = """[...document.querySelectorAll("main *")].filter((element) => {
  const box = element.getBoundingClientRect();
  const drawn = element.checkVisibility() && box.width && !element.closest(".sheet, pattern");
  return drawn && (box.right > innerWidth + 1 || box.left < -1);
}).map((element) => element.outerHTML.slice(0, 200))"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Its folder and results. Eight findings are new, and a lesser one is known."""
    folder, history = tmp_path_factory.mktemp("run"), read_history(EVERY_POD)
    result = draw(folder, history, *judged(history))
    return folder, Results(cluster=history.header.cluster, scenarios=(result,))


def written(path, text):
    path.write_text(text, "utf-8")
    return path


def test_under_a_headline_stands_only_what_belongs_to_its_finding(browser, run):
    folder, results = run
    with opened(browser, folder / results.scenarios[0].timeline) as page:
        assert "left 0 available where 9 had to stay" in page.inner_text("h1")
        shown = page.inner_text("main")
        assert "New finding" in shown and "8 new, 1 known" in shown
        assert "Known bug" not in shown and "Workaround" not in shown
        labels = page.locator(".large text").all_text_contents()
        assert {"available pods: 0", "limit: at least 9"} <= set(labels)
        assert page.locator(".blamed").first.text_content() == "p8"
        assert page.locator(".culprit").first.bounding_box()["y"] < 900

        page.keyboard.press("p")
        shown = page.inner_text("main")
        assert "pod p0" in page.inner_text("h1") and KNOWN in shown and "New finding" not in shown
        assert page.locator(".blamed").first.text_content() == "p0"


def test_the_index_shows_the_worst_and_keeps_the_bug_with_its_own_finding(browser, run):
    folder, results = run
    with opened(browser, written(folder / "index.html", render_index(results))) as page:
        new, known = page.locator("article .group").all_inner_texts()
        assert "New finding" in new and "left 0 available" in new and "7 more like it" in new
        assert KNOWN in known and "pod p0" in known and KNOWN not in new


def test_a_timeline_links_to_its_index_and_bundle_only_in_its_folder(browser, run, tmp_path):
    folder, results = run
    (result,) = results.scenarios
    with opened(browser, folder / result.timeline) as page:
        links = page.locator("nav a:visible").evaluate_all("all => all.map((a) => a.href)")
        assert links == [(folder / name).as_uri() for name in ("index.html", result.bundle)]
    with zipfile.ZipFile(folder / result.bundle) as bundle:
        bundle.extract("timeline.html", tmp_path)
    with opened(browser, tmp_path / "timeline.html") as page:
        assert page.locator("nav").count() == 0


@pytest.mark.parametrize("width", [1280, 360])
def test_each_state_has_its_label_and_a_step_its_command(browser, tmp_path, width):
    steps = kubectl(1.2, TAINT), kubectl(20, ["apply", "-f", "-"], AGENT), kubectl(30, ["<img>"])
    text = render_timeline(*judged(lost_node(*steps)))
    assert "MARKER" not in text
    with opened(browser, written(tmp_path / "timeline.html", text), width=width) as page:
        states = page.locator(".states text").all_text_contents()
        assert states == ["Ready=True", "Ready=False", "Ready=Unknown"]
        assert page.locator(".scenario text").all_text_contents() == [
            "kubectl taint node node-1 key-",
            "kubectl apply: DaemonSet agent",
            "kubectl '<img>'",
        ]
        assert page.locator("img").count() == 0
        assert page.evaluate(OFF_SCREEN) == []


def test_a_repeated_run_against_a_baseline_leads_with_both_and_fits_a_phone(browser, run):
    folder, results = run
    (failed,) = results.scenarios
    passed = replace(failed, verdict="pass", findings=(), log="operator.log")
    runs = (failed, passed, passed, replace(passed, verdict="inconclusive"))
    bug = next(finding.bug for finding in failed.findings if finding.bug)
    bugs = (
        Change(sort="unchanged", bug="old", title="As before", scenarios=(LONG,)),
        Change(sort="fixed", bug="gone", title="Put right", scenarios=(LONG,)),
        Change(sort="new", bug=bug, title=KNOWN, scenarios=(LONG,)),
    )
    results = replace(
        results,
        scenarios=tuple(replace(one, id=f"{LONG}[repeat{n}]") for n, one in enumerate(runs)),
        changes=Changes(baseline="Kubernetes 1.33.4", bugs=bugs),
    )
    with opened(browser, written(folder / "both.html", render_index(results)), width=360) as page:
        assert page.locator(".baseline summary b").all_inner_texts() == [
            "New",
            "Fixed",
            "Unchanged",
        ]
        assert page.inner_text(".baseline li").startswith(KNOWN)
        assert page.get_attribute(".baseline li a", "href") == f"{failed.timeline}#finding=9"
        rate = "1 of 3 runs showed a finding, 1 of them a new one; 1 more gave no verdict"
        assert rate in page.inner_text("#rates")
        page.evaluate("document.querySelectorAll('details').forEach((d) => (d.open = true))")
        assert page.evaluate(OFF_SCREEN) == []
    grid = render_grid_page(Grid([Column(f"1.{n}", "", f"v{n}", results) for n in range(8)]))
    with opened(browser, written(folder / "grid.html", grid), width=360) as page:
        assert page.evaluate(OFF_SCREEN) == []
        assert page.evaluate("document.documentElement.scrollWidth") == 360
