"""What a search makes of its programs' outcomes."""

from concurrent.futures import Future
from itertools import repeat
from unittest.mock import Mock

from podtruth.errors import PodtruthError
from podtruth.exploring import trial
from podtruth.exploring.incidents import Incident
from podtruth.exploring.search import Search
from podtruth.exploring.trial import Outcome

KNOWN = Incident("Job", frozenset(), Mock(field=None), "job-inactive-during-backoff")


def searched(*outcomes):
    futures = [Future() for _ in outcomes]
    for future, outcome in zip(futures, outcomes, strict=True):
        future.set_result(outcome)
    search = Search(repeat(None), Mock(count=len(futures), start=Mock(side_effect=futures)))
    search.run(0, Mock())
    return search


def test_a_known_cause_is_shown_by_a_program_that_could_be_judged(tmp_path):
    slow = Outcome(None, tmp_path / "1", "inconclusive", ("it was slow",), (KNOWN,))
    judged = Outcome(None, tmp_path / "2", "known", (), (KNOWN,))
    assert searched(slow).causes.all == []
    assert [cause.best.outcome for cause in searched(slow, judged).causes.all] == [judged]


def test_reasons_that_differ_only_in_a_duration_are_counted_together(tmp_path):
    search = searched(
        Outcome(None, tmp_path / "1", "inconclusive", ("it was 158 ms late",)),
        Outcome(None, tmp_path / "2", "inconclusive", ("it was 3.7 s late",)),
    )
    assert search.reasons == {"it was ... late": 2}


def test_a_control_plane_that_does_not_start_costs_one_program(tmp_path, monkeypatch):
    monkeypatch.setattr(trial, "own_cluster", Mock(side_effect=PodtruthError("it timed out")))
    briefing = Mock(**{"cluster.provider": "embedded", "settings.faults": ["kill"]})
    outcome = trial.run_trial(trial.Order(briefing, None, tmp_path / "1", False, False))
    assert outcome.verdict == "inconclusive"
    assert outcome.reasons == ("it could not start a control plane of its own: it timed out",)
