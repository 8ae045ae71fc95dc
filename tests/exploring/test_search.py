"""What a search makes of its programs' outcomes."""

from concurrent.futures import Future
from itertools import repeat
from unittest.mock import Mock

from podtruth.check.reasons import Code, Reason
from podtruth.commands.explore import trial
from podtruth.commands.explore.incidents import Incident
from podtruth.commands.explore.search import Search
from podtruth.commands.explore.trial import Outcome
from podtruth.errors import PodtruthError

KNOWN = Incident("Job", frozenset(), Mock(field=None), "job-inactive-during-backoff")


def searched(*outcomes):
    futures = [Future() for _ in outcomes]
    for future, outcome in zip(futures, outcomes, strict=True):
        future.set_result(outcome)
    search = Search(repeat(None), Mock(count=len(futures), start=Mock(side_effect=futures)))
    search.run(0, Mock())
    return search


def test_a_known_cause_is_shown_by_a_program_that_could_be_judged(tmp_path):
    slow = Outcome(
        None, tmp_path / "1", "inconclusive", (Reason(Code.DELAY, "it was slow"),), (KNOWN,)
    )
    judged = Outcome(None, tmp_path / "2", "known", (), (KNOWN,))
    assert searched(slow).causes.all == []
    assert [cause.best.outcome for cause in searched(slow, judged).causes.all] == [judged]


def test_reasons_that_differ_only_in_a_duration_are_counted_together(tmp_path):
    gap = Reason(Code.GAP, "the watch expired")
    late, later = (Reason(Code.DELAY, f"it was {time} late") for time in ("158 ms", "3.7 s"))
    outcomes = (Outcome(None, tmp_path / "1", "inconclusive", (why,)) for why in (gap, late, later))
    (commonest, count), other = searched(*outcomes).commonest_losses()
    assert (commonest.code, count, other) == (Code.DELAY, 2, (gap, 1))


def test_a_control_plane_that_does_not_start_costs_one_program(tmp_path, monkeypatch):
    monkeypatch.setattr(trial, "own_cluster", Mock(side_effect=PodtruthError("it timed out")))
    briefing = Mock(**{"cluster.provider": "embedded", "settings.faults": ["kill"]})
    outcome = trial.run_trial(trial.Order(briefing, None, tmp_path / "1", False, False))
    assert outcome.verdict == "inconclusive"
    assert outcome.reasons == (
        Reason(Code.ERROR, "it could not start a control plane of its own: it timed out"),
    )
