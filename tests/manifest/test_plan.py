"""Manifests as people have them give the same plan as a clean file, or a clear refusal."""

import copy
import json

import pytest
import yaml

from podtruth.errors import UsageError
from podtruth.kube.manifest.plan import read_plan
from podtruth.shipped import ROOT
from tests.commands import podtruth

EXAMPLE = ROOT / "examples/manifest/shop.yaml"
CLEAN = EXAMPLE.read_text()
OBJECTS = list(yaml.safe_load_all(CLEAN))


def dumped():
    """As `kubectl get -o yaml` prints them, with what the set's controller made."""
    items = copy.deepcopy(OBJECTS)
    for index, item in enumerate(items):
        applied = {"kubectl.kubernetes.io/last-applied-configuration": "{}"}
        item["metadata"] |= {"uid": f"u{index}", "resourceVersion": "7", "annotations": applied}
        item["metadata"] |= {"creationTimestamp": "2026-01-01T00:00:00Z", "managedFields": [{}]}
        item["status"] = {"replicas": 3}
    items[2]["spec"] |= {"clusterIPs": ["None"], "ipFamilies": ["IPv4"]}
    items[3]["spec"]["template"]["metadata"]["creationTimestamp"] = None
    items[3]["spec"]["volumeClaimTemplates"][0]["status"] = {"phase": "Pending"}
    owned = {"name": "db-1", "ownerReferences": [{"uid": "u3"}]}
    items.append({"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": owned})
    return {"apiVersion": "v1", "kind": "List", "items": items}


VARIANTS = {
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "powershell": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": CLEAN.encode("utf-16-be"),
    "empty documents": f"---\n---\n# nothing\n---\n{CLEAN}---\n...\n".encode(),
    "helm": ("---\n# Source: a.yaml\n" + CLEAN.replace("---", "---\n# Source: b.yaml")).encode(),
    "joined with boms": CLEAN.replace("---\n", "---\n\ufeff").encode(),
    "dump": yaml.safe_dump(dumped()).encode(),
    "json list": json.dumps(dumped(), indent="\t").encode(),
    "json array": json.dumps(OBJECTS).encode(),
    "json stream": "\n".join(json.dumps(raw, indent=2) for raw in OBJECTS).encode(),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_same_plan(tmp_path, variant):
    (tmp_path / "file").write_bytes(VARIANTS[variant])
    assert read_plan([str(tmp_path / "file")]).subjects == read_plan([str(EXAMPLE)]).subjects


def test_a_folder_gives_the_same_plan(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "README.md").write_text("# not: [a manifest")
    (tmp_path / "._0.yaml").write_bytes(b"\0\5")
    for index, raw in enumerate(OBJECTS):
        (tmp_path / f"sub/{index}.yml").write_text(yaml.safe_dump(raw))
    assert read_plan([str(tmp_path)]).subjects == read_plan([str(EXAMPLE)]).subjects


def test_nothing_reaches_beyond_the_namespace(tmp_path):
    text = CLEAN.replace("clusterIP: None", "type: LoadBalancer\n  externalIPs: [192.0.2.1]")
    (tmp_path / "file").write_text(text.replace("port: 5432", "{port: 5432, nodePort: 30000}"))
    (subject,) = read_plan([str(tmp_path / "file")]).subjects
    assert "shop" not in json.dumps(subject)
    spec = {"type": "ClusterIP", "selector": {"app": "db"}, "ports": [{"port": 5432}]}
    assert subject.beside[2]["spec"] == spec


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("---\napiVersion: apps/v1", "apiVersion: apps/v1", "line 26.*is a --- missing"),
        ("replicas: 3", "replicas: {{ .Values.n }}", "line 34.*render it first"),
        ("replicas: 3", 'replicas: "3"', "line 27: `spec.replicas` must be a whole number"),
        ("apps/v1", "apps/v1beta2", "line 27.*Use apps/v1"),
        ("kind: StatefulSet\n", "", "line 27: this object has no `kind`"),
        ("      containers:", "      container:", "line 27.*needs a container"),
        ("      labels:\n        app: db", "      labels:\n        app: other", "must select"),
        ("      labels:\n", "      labels:\n        version: 1.10\n", "version must be text"),
        ("kind: Service\n", "kind: service\n", "Write Service"),
        ("kind: StatefulSet", "kind: CronJob", "holds 0 workloads"),
        (
            "apiVersion: v1\nkind: ServiceA",
            "Pulled: chart\n---\napiVersion: v1\nkind: ServiceA",
            "line 1.*no `apiVersion`",
        ),
        ("max_connections", "caf\udce9", "line 13, is not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_line_and_cause(tmp_path, old, new, complaint):
    (tmp_path / "bad.yaml").write_bytes(CLEAN.replace(old, new).encode(errors="surrogateescape"))
    with pytest.raises(UsageError, match=f"bad.yaml.*{complaint}"):
        read_plan([str(tmp_path / "bad.yaml")])


def test_a_dry_run_says_what_it_understood_of_standard_input(tmp_path):
    done = podtruth("run", "--manifest", "-", "--dry-run", cwd=tmp_path, input=CLEAN)
    assert "from: standard input, line 27" in done.stdout
    assert "beside it: ServiceAccount db, ConfigMap db-settings, Service db" in done.stdout
    assert "Left out: NetworkPolicy db" in done.stdout
    assert "10 scenarios" in done.stdout
