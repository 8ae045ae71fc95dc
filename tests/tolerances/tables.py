"""What the tables of tolerances share.

Each table has its rows in pairs: a history that a tolerance lets off, and a near miss just beyond
it. Times are written out, and never taken from the source, so that a change there fails here.
scripts/loosen-tolerances checks that every tolerance has such a near miss.
"""

import pytest

from tests.story import counted, healthy_replica_set


def table(*rows):
    """Each row is a story, its arguments and the outcome. A story returns what was judged."""
    cases = [pytest.param(row[0], row[1:-1], row[-1], id=_name(*row[:-1])) for row in rows]
    return pytest.mark.parametrize(("story", "arguments", "expected"), cases)


def _name(story, *arguments):
    return "-".join(getattr(part, "__name__", str(part)) for part in (story, *arguments))


def outcome(result):
    """The verdict and its grounds, so that a near miss cannot fail for some other reason."""
    grounds = {
        "fail": [finding.rule for finding in result.findings if not finding.bug],
        "known": [finding.bug for finding in result.findings],
        "inconclusive": [reason.code.name.lower() for reason in result.reasons],
        "pass": [finding.bug for finding in result.pitfalls],
    }
    return " ".join([result.verdict, *sorted(set(grounds[result.verdict]))])


def counted_after(story, seconds):
    """A pod stops being Ready at 30 s, and its ReplicaSet says so this much later."""
    healthy_replica_set(story.at(1)).at(30).unready("p0")
    story.at(30 + seconds).status("rs", **counted(2, ready=1))
    return story.in_order_of_time().judge(max(60, 40 + seconds))
