import pytest

from podtruth.errors import UsageError
from podtruth.kube.manifest.pod_patch import patched, read_pod_patch
from podtruth.scenario.steering import steerable, steered_template

PATCH = """
metadata:
  annotations: {sidecar.istio.io/inject: "false"}
spec:
  tolerations: [{key: dedicated, operator: Exists}]
  securityContext: {seccompProfile: null}
  containers: [{image: mirror/shell:1}]
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_a_patch_reaches_every_container_and_keeps_the_rest(tmp_path, encoding):
    (tmp_path / "patch.yaml").write_text(PATCH, encoding=encoding, newline="\r\n")
    template = patched(steered_template(), read_pod_patch(str(tmp_path / "patch.yaml")))
    spec = steerable(template, ready=True, started=False, stop_seconds=0)["spec"]
    assert [c["image"] for c in spec["containers"] + spec["initContainers"]] == [
        "mirror/shell:1"
    ] * 2
    assert (
        spec["containers"][0]["command"] == steered_template()["spec"]["containers"][0]["command"]
    )
    assert spec["securityContext"] == {"runAsNonRoot": True}
    assert template["metadata"]["annotations"] == {"sidecar.istio.io/inject": "false"}


def test_lists_merge_by_name_and_tolerations_add_up():
    base = {"containers": [{"name": "a", "image": "x"}], "tolerations": [{"key": "one"}]}
    patch = {"containers": [{"name": "b"}], "tolerations": [{"key": "two"}]}
    assert patched(base, patch) == {
        "containers": [{"name": "a", "image": "x"}, {"name": "b"}],
        "tolerations": [{"key": "one"}, {"key": "two"}],
    }


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("tolerations: []", "`tolerations` does not fit"),
        ("spec: {template: {}}", "only what is under"),
        ("spec: {containers: main}", "must be a list"),
        ("metadata: {annotations: {inject: false}}", "quotes"),
        ("spec: {}\nspec: {}", "line 2.*twice"),
        ("spec:\n\tx: 1", "line 2"),
        ("", "not one YAML mapping"),
        ("[" * 5000, "nested over 64"),
        ("a: &a [*a]", "aliases"),
        (BOMB, "aliases"),
        ("a: !!python/object:os.system {}", "line 1"),
        ("a: \x00", "not YAML"),
    ],
    ids=lambda value: value[:20].encode("unicode_escape").decode(),
)
def test_a_bad_patch_is_refused_with_its_cause(tmp_path, text, complaint):
    (tmp_path / "patch.yaml").write_text(text)
    with pytest.raises(UsageError, match=complaint):
        read_pod_patch(str(tmp_path / "patch.yaml"))
