"""However a dump was saved, pasted or packed, it gives one answer, or an error that says why."""

import gzip
import io
import json
import lzma
import re
import tarfile
import zipfile

import pytest
import yaml

from podtruth.commands.status.dump import content, files, transcript
from podtruth.errors import UsageError
from tests.commands import podtruth
from tests.status.dumped import DUMPS, SHOP, items, listed, sample, status_from, status_of

YAML, OBJECTS = sample("clean.yaml"), items("clean.yaml")
JSON = listed(OBJECTS)
PODS = [one for one in OBJECTS if one["kind"] == "Pod"]
REST = [one for one in OBJECTS if one["kind"] != "Pod"]
FORBIDDEN = (
    b'Error from server (Forbidden): nodes is forbidden: User "dev" cannot list resource "nodes" '
    b'in API group "" at the cluster scope\n'
)
ALIASES = b"kind: List\na0: &a0 [x, x, x, x, x, x, x, x]\n" + b"".join(
    b"a%d: &a%d [%s]\n" % (n + 1, n + 1, b"*a%d," % n * 8) for n in range(12)
)


def tar(members):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return packed.getvalue()


def as_yaml(objects):
    whole = {"apiVersion": "v1", "items": objects, "kind": "List"}
    return yaml.dump(whole, Dumper=yaml.CSafeDumper).encode()


BUNDLE = {
    "gather/shop/pods.json": listed(PODS),
    "gather/shop/rest.yaml.gz": gzip.compress(as_yaml(REST)),
    "gather/shop/web/logs.txt": b"apiVersion: v1\nkind: [\xe9",
    "gather/settings.yaml": b"kind: Settings\nverbose: true\n",
    "gather/timestamp": b"2026-12-31 03:10:01 +0000 UTC\n",
    "__MACOSX/gather/._pods.json": b"\x00\x05\x16\x07",
}
AROUND = {
    "fence": b"```yaml\n%s\n```\n",
    "issue": b"**What happened**: it hangs\n\n<details>\n\n```\n%s\n```\n</details>\n\n/kind bug\n",
    "prompt": b"$ kubectl get all -o yaml\n%s\n$\n",
    "bash": b"ann@box:~/shop$ kubectl get all -o yaml\n%s\nann@box:~/shop$ \n",
    "root": b"[root@master ~]# oc get all -o yaml\n%s\n[root@master ~]# \n",
    "powershell": b"PS C:\\Users\\ann> kubectl get all -o yaml\n%s\nPS C:\\Users\\ann> \n",
    "set-x": b"+ kubectl get all -o yaml\n%s",
    "warning": b"Warning: v1 Endpoints is deprecated in v1.33+\n%s",
    "klog": b"E1231 03:10:01.123456   77 memcache.go:287] couldn't get resource list: EOF\n%s",
    "error-before": FORBIDDEN + b"%s",
    "error-after": b"%s\n" + FORBIDDEN,
}
SAME = {
    **{f"{name}-yaml": around % YAML for name, around in AROUND.items()},
    **{f"{name}-json": around % JSON for name, around in AROUND.items()},
    "crlf": YAML.replace(b"\n", b"\r\n"),
    "utf-16": YAML.decode().encode("utf-16"),
    "appended-yaml": as_yaml(PODS) + as_yaml(REST),
    "appended-mixed": listed(PODS) + b"\n" + as_yaml(REST),
    "appended-mixed-yaml-first": as_yaml(PODS) + listed(REST),
    "jq": "\n".join(map(json.dumps, OBJECTS)).encode(),
    "gz": gzip.compress(YAML),
    "tar": tar(BUNDLE),
    "tar.gz": gzip.compress(tar(BUNDLE)),
    "zip": zipped(BUNDLE),
}
REFUSED = {
    "empty": (b"", "holds no objects"),
    "table": (b"NAME READY STATUS\npod/web-1 1/1 Running\n", "-o yaml"),
    "only-an-error": (FORBIDDEN, "line 1: kubectl gave no objects, but: Error from server"),
    "prose": (b"Here is my dump\n" + YAML, "line 1: 'Here is my dump' is not part of kubectl's"),
    "prose-after": (JSON + b"\nThanks!\n", "'Thanks!' is not part of kubectl's"),
    "indented-fence": (b"  ```\n" + YAML, "line 1: this Markdown fence is indented"),
    "cut-yaml": (YAML[: YAML.rindex(b"- apiVersion")], "cut short"),
    "cut-in-quotes": (YAML[: YAML.index(b'"2026') + 5], "cut short"),
    "no-break-space": (YAML.replace(b"apiVersion: ", "apiVersion:\xa0".encode()), "no-break"),
    "quoted-number": (re.sub(rb": (\d+)\n", rb': "\1"\n', YAML), "number in quotes"),
    "cut-json": (JSON[:5000], "cut short"),
    "cut-archive": (gzip.compress(tar(BUNDLE))[:-200], "damaged or cut short"),
    "cut-zip": (zipped(BUNDLE)[:-200], "damaged or cut short"),
    "colours": (YAML.replace(b"  kind:", b"  \x1b[36mkind\x1b[0m:"), "line 4: .* colour code"),
    "xz": (lzma.compress(YAML), "Unpack it first"),
    "zip-of-lzma": (zipped(BUNDLE, zipfile.ZIP_LZMA), "Unpack it first"),
    "bad-member": (tar({"a/pods.yaml": b"kind: [Pod\n"}), "a/pods.yaml, line"),
    "aliases": (ALIASES, "aliases expand"),
    "few-aliases-in-a-small-text": (b"\n".join(ALIASES.split(b"\n")[:6]), "aliases expand"),
    "deep-yaml": (b"kind: " + b"[" * 100_000, "nested over 64"),
    "deep-json": (b'{"kind": ' * 100_000, "nested over 64"),
}


@pytest.fixture(scope="module")
def clean():
    said = status_from(DUMPS / "clean.yaml.gz")
    assert (said.code, said.states) == (1, SHOP)
    return said


@pytest.mark.parametrize("form", SAME)
def test_it_gives_the_answer_of_the_clean_file(form, clean, tmp_path):
    assert status_of(tmp_path, SAME[form]).workloads == clean.workloads


@pytest.mark.parametrize("form", REFUSED)
def test_an_error_names_the_cause(form, tmp_path):
    data, cause = REFUSED[form]
    with pytest.raises(UsageError, match=cause):
        status_of(tmp_path, data)


def test_a_folder_is_read_like_its_archive(clean, tmp_path):
    for name, data in BUNDLE.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    said = status_from(tmp_path)
    assert said.workloads == clean.workloads
    assert "settings.yaml" in said.notes


def test_times_survive_a_round_trip_through_a_yaml_library(clean, tmp_path):
    said = status_of(tmp_path, re.sub(rb'"([\d-]{10})T([\d:]{8})Z"', rb"\1 \2+00:00", YAML))
    assert said == clean
    assert "taken at 2026-12-31T03:10:01Z" in said.notes


def test_standard_input_is_a_dump_too():
    done = podtruth("status", "--from", "-", input=(AROUND["fence"] % YAML).decode())
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "1 stuck, 2 complete")


def test_an_error_line_is_quoted_in_a_note(tmp_path):
    notes = status_of(tmp_path, FORBIDDEN + YAML).notes
    assert "line 1: kubectl could not list Nodes: Error from server (Forbidden)" in notes


@pytest.mark.parametrize(
    "logged",
    [
        b"caf\xe9\x00\x1b[0m\n",
        b"with no newline",
        b"Error from server (Forbidden): pods is forbidden\n```\n$ kubectl get pods\n",
        b"==== END logs for container c of pod another/one ====\n" + listed(PODS[:1])[:300],
    ],
    ids=["bytes", "unended", "transcript", "another-dump"],
)
def test_nothing_in_a_log_counts(logged, tmp_path):
    end = b"==== END logs"
    dump = sample("cluster-info-latin1-log.txt").replace(end, logged + end)
    said = status_of(tmp_path, dump + b"Cluster info dumped to standard output\n")
    assert said.states == SHOP | {"db": "unknown"}  # it lists no StatefulSets
    assert "kubectl" not in said.notes


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        lambda data: gzip.compress(tar({"a.log": data})),
        lambda d: zipped({"a.json": d}),
    ],
    ids=["gz", "passed-over", "zip"],
)
def test_an_archive_bomb_is_refused(pack, tmp_path):
    with pytest.raises(UsageError, match="archive bomb"):
        status_of(tmp_path, pack(b" " * (16 << 20)))


@pytest.mark.parametrize("form", ["fence-yaml", "fence-json", "tar.gz", "zip"])
@pytest.mark.parametrize(
    ("module", "limit"),
    [(files, "MAX_BYTES"), (content, "MAX_OBJECTS"), (transcript, "MAX_VALUES")],
)
def test_a_dump_past_a_limit_is_refused(form, module, limit, tmp_path, monkeypatch):
    monkeypatch.setattr(module, limit, 5)
    with pytest.raises(UsageError, match=r"over the limit of .* fewer namespaces"):
        status_of(tmp_path, SAME[form])


def test_a_file_that_is_too_large_is_refused_unread(tmp_path):
    with (tmp_path / "dump.json").open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    with pytest.raises(UsageError, match="limit of 2 GiB"):
        status_from(tmp_path / "dump.json")


def test_too_many_objects_are_refused_unparsed(tmp_path):
    with pytest.raises(UsageError, match="limit of 500,000 objects"):
        status_of(tmp_path, b"items: [\n" + b"- apiVersion: v1\n" * 500_001)


def test_the_limits_of_manifests_do_not_hold(clean, tmp_path):
    def filler(n):
        meta = {"name": f"c{n}", "namespace": "shop"}
        return {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": meta,
            "data": {"a": "x" * 4000},
        }

    dump = listed([*OBJECTS, *map(filler, range(2500))])
    assert status_of(tmp_path, dump).workloads == clean.workloads


def test_a_schedulers_message_ends_with_what_the_nodes_lack():
    tail = b"Insufficient cpu. no new claims to deallocate, preemption: 0/3 nodes are available"
    done = podtruth("status", "--from", "-", input=YAML.replace(b"Insufficient cpu", tail).decode())
    assert "0/3 nodes are available: 3 Insufficient cpu.\n" in done.stdout
