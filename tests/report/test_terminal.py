import io

from rich.console import Console

from podtruth.judging.result import Results
from podtruth.report.terminal import print_summary
from tests.story import Story, stateful_set


def test_a_failure_says_in_words_which_of_its_findings_are_known(tmp_path):
    story = stateful_set(Story("1.24.3"), 1, replicas=5)
    story.pod("web-1", "web", revision="r1")
    story.status("web", replicas=2, currentReplicas=2, updatedReplicas=7)
    story.at(2).ready("web-1")
    story.refuse("web")
    results = Results(cluster=story.header.cluster, scenarios=(story.judge(10),))

    print_summary(Console(file=(out := io.StringIO()), width=300), results, tmp_path)
    lines = out.getvalue().splitlines()
    assert next(line for line in lines if "readyReplicas said" in line).endswith(", known]")
    assert next(line for line in lines if "updatedReplicas said" in line).endswith(", not known]")
