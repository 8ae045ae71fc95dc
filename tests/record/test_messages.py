import pytest

from podtruth.kube.manifest.left_out import LeftOut
from podtruth.model.kinds.event import LEFT_OUT, gist
from podtruth.record.secrets import Secrets

QUOTA = "exceeded quota: cap, requested: pods=1, used: pods=2, limited: pods=2"
DENIED = 'admission webhook "policy.example.com" denied the request'
URL = "postgres://admin:hunter2@db/app"


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        (f'Error creating: pods "web-2" is forbidden: {QUOTA}', QUOTA),
        (f'Error creating: {DENIED}: cannot reach {URL}, secret "hunter2" not found', DENIED),
        (f'Failed to pull image "{URL}": no such host', "Failed to pull image"),
        (
            "0/3 nodes are available: 3 Insufficient cpu.",
            "0/3 nodes are available; Insufficient cpu",
        ),
        (f"cannot reach {URL}", LEFT_OUT),
        ("", ""),
    ],
)
def test_only_kubernetes_own_phrases_are_kept(message, kept):
    assert gist(message) == kept


def test_a_webhooks_words_are_cut_from_logs_and_errors():
    assert (
        Secrets().redact_log(f"sync failed: {DENIED}: {URL}\nnext")
        == f"sync failed: {DENIED}: [redacted]\nnext"
    )


def test_the_words_of_a_schema_are_no_secrets_but_the_data_that_it_describes_is():
    secrets = Secrets()
    schema = {"properties": {"data": {"type": "object", "required": ["replicas"]}}}
    crd = {"spec": {"versions": [{"schema": {"openAPIV3Schema": schema}}]}}
    secrets.learn(crd)
    LeftOut(secrets.learn).learn(crd)
    secrets.learn({"spec": {"data": {"password": "hunter2"}}})
    said = "kopf.objects: spec.replicas is"
    assert secrets.redact(f"{said} hunter2") == f"{said} [redacted]"
