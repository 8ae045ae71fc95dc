"""A retry displaces a DaemonSet's timer for minReadySeconds, but only one during that wait."""

import pytest

from podtruth.check.verdict import judge
from podtruth.history.file import read_history
from podtruth.history.objects import Event
from podtruth.history.records import Refused, Seen
from podtruth.model.kinds.resourcequota import ResourceQuota
from tests.known.test_entries import RECORDED


def tells_of_a_refusal(record):
    seen = isinstance(record, Seen) and isinstance(record.object, Event | ResourceQuota)
    return seen or isinstance(record, Refused)


@pytest.mark.parametrize(("refused", "verdict"), [(True, "known"), (False, "fail")])
def test_the_same_lateness_with_no_refusal_is_new(refused, verdict):
    history = read_history(RECORDED / "daemonset-availability-late.displaced.jsonl.gz")
    kept = [record for record in history.records if refused or not tells_of_a_refusal(record)]
    assert judge(history._replace(records=kept)).verdict == verdict
