"""Which custom resources with no pods are owed an answer, and which are configuration."""

import pytest

from podtruth.commands.status.unserved import unanswered

WORK, SETTINGS = {"cluster": {"replicas": 2}}, {"endpoints": [{"port": "http"}]}
SHOWS_READY = {"additionalPrinterColumns": [{"jsonPath": ".status.ready"}]}
NO_STATUS = {"schema": {"openAPIV3Schema": {"properties": {"spec": {}}}}}


@pytest.mark.parametrize(
    ("spec", "status", "version", "holds"),
    [
        (WORK, None, {}, True),
        (WORK, None, NO_STATUS, False),  # a template
        (SETTINGS, None, {}, False),
        (SETTINGS, None, SHOWS_READY, True),
        ({"rules": [{"containers": []}]}, None, {}, False),  # a policy about pods
        (SETTINGS, {"observedGeneration": 1}, {}, True),
        (SETTINGS, {"observedGeneration": 2}, {}, False),
        (WORK, {"phase": "Pending"}, {}, True),
        (WORK, {"conditions": [{"type": "Ready", "status": "False"}]}, {}, True),
        (WORK, {"conditions": [{"type": "Ready", "status": "True"}]}, {}, False),
    ],
)
def test_an_answer_is_due_only_on_evidence(spec, status, version, holds):
    raw = {"metadata": {"generation": 2}, "spec": spec, "status": status}
    assert bool(unanswered(raw, version, frozenset({"status"}))) == holds
