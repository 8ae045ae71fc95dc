import msgspec
import yaml

from podtruth.record.extract import Extractor
from podtruth.shipped import shipped


def stored(secret="hunter2", **labels):
    raw = yaml.safe_load((shipped("manifests") / "deployment.yaml").read_text())
    raw["metadata"] |= {"uid": "u", "resourceVersion": "7", "annotations": {"note": secret}}
    template = raw["spec"]["template"]
    template["metadata"]["labels"] |= labels
    template["spec"]["containers"][0] |= {"args": [secret], "env": [{"name": "A", "value": secret}]}
    return raw


def test_env_args_annotations_and_revision_data_are_not_kept():
    raw, extract = stored(), Extractor()
    pod = {"metadata": raw["metadata"], "spec": raw["spec"]["template"]["spec"]}
    revision = {"metadata": raw["metadata"], "data": {"spec": raw["spec"]}}
    kept = [
        extract("Deployment", raw),
        extract("Pod", pod),
        extract("ControllerRevision", revision),
    ]
    assert b"hunter2" not in msgspec.json.encode(kept)
    assert kept[0].template == kept[2].template


def test_fingerprints_tell_templates_apart_within_one_history_only():
    extract = Extractor()
    fingerprint = extract("Deployment", stored()).template
    assert extract("ReplicaSet", stored(**{"pod-template-hash": "abc"})).template == fingerprint
    assert extract("Deployment", stored("other")).template != fingerprint
    assert Extractor()("Deployment", stored()).template != fingerprint
