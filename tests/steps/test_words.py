"""What a history keeps of a kubectl command, a manifest and a scenario's own code."""

import json
import shlex

import pytest

from podtruth.errors import UsageError
from podtruth.kube.manifest.editing import by_name, merged, stock
from podtruth.kube.manifest.left_out import LeftOut
from podtruth.scenario.kubectl.command import Command
from podtruth.scenario.kubectl.public import public_words
from podtruth.scenario.kubectl.script import read_script
from podtruth.scenario.sources import sources

SECRET = "hunter2-4711"


def left_out():
    return LeftOut(lambda _: None)


def kept(line):
    return public_words(Command.parse(shlex.split(line)), left_out())


@pytest.mark.parametrize(
    "line",
    [
        "taint node node-1 key=value:NoSchedule",
        "scale deployment/web --replicas=3",
        "set image deployment/web web=nginx:2",
        "annotate daemonset agent wake=1",
        "delete pod --selector=app=web --force --grace-period=0",
        """patch sts db '--patch={"spec": {"replicas": 2}}'""",
        """patch node a '--patch={"spec": {"unschedulable": true}}'""",
        """patch ds a --type=json '--patch=[{"op": "remove", "path": "/spec/minReadySeconds"}]'""",
    ],
)
def test_a_step_with_nothing_private_is_kept_whole(line):
    assert kept(line) == (shlex.split(line), [])


@pytest.mark.parametrize(
    ("line", "named"),
    [
        (f"set env deployment/web TOKEN={SECRET}", "TOKEN"),
        (f"set env deployment/web -e TOKEN={SECRET}", "TOKEN"),
        (f"create secret generic s --from-literal a={SECRET}", "of a"),
        (f"create secret docker-registry s --docker-password {SECRET}", "--docker-password"),
        (f"create job j --image=busybox -- login {SECRET}", "command"),
        (f"annotate pod p note={SECRET}", "note"),
        (f'run p --image=x --overrides \'{{"a": "{SECRET}"}}\'', "--overrides"),
        (f"apply -f https://user:{SECRET}@example.com/a.yaml", "--filename"),
        (f"patch secret s -p 'stringData: {{a: {SECRET}}}'", "stringData"),
        (f"patch databases.example.com d -p 'spec: {{type: {SECRET}}}'", "spec"),
        (f"patch cm c --type json -p '[{{op: add, path: /data/a, value: {SECRET}}}]'", "/data/a"),
    ],
)
def test_a_private_value_is_left_out_and_named(line, named):
    words, missing = kept(line)
    assert SECRET not in json.dumps([words, missing])
    assert named in missing[0]


@pytest.mark.parametrize(
    "line", ["get pods --context prod", "--kubeconfig=/a delete pod p", "edit deploy/web"]
)
def test_a_command_for_another_cluster_or_a_person_is_refused(line):
    with pytest.raises(UsageError, match=r"Leave that out|kubectl patch"):
        Command.parse(shlex.split(line))


def test_short_flags_are_read_as_kubectl_reads_them():
    assert Command.parse(["get", "po", "-Aw", "-oyaml", "-l", "a=b"]).spelled() == [
        *("get", "po", "--all-namespaces", "--watch", "--output=yaml", "--selector=a=b")
    ]
    assert Command.parse(["logs", "-f", "web-0"]).arguments == ["logs", "web-0"]
    assert Command.parse(["create", "deploy", "a", "--dry-run=client"]).only_reads
    assert not Command.parse(["create", "deploy", "a", "--dry-run=none"]).only_reads


def test_templates_that_differ_only_in_what_is_left_out_still_differ():
    def recorded(value):
        container = {"name": "a", "image": "b", "ports": [{"containerPort": 80}]}
        container["env"] = [{"name": "TOKEN", "value": value}]
        change = {"spec": {"template": {"spec": {"containers": [container]}}}}
        return scenario.manifest(merged(stock("deployment.yaml"), change))

    scenario = left_out()
    (first, missing), (second, _), (again, _) = map(recorded, ("one", "two", "one"))
    assert first == again != second
    assert missing == ["spec.template.spec.containers[0].env"]
    assert first["spec"]["template"]["spec"]["containers"][0]["ports"] == [{"containerPort": 80}]


def test_containers_are_merged_by_name():
    main = {"name": "main", "image": "a", "command": ["x"], "env": [{"name": "A", "value": "1"}]}
    template = {"spec": {"containers": [main, {"name": "side"}], "tolerations": [{"key": "a"}]}}
    change = {"name": "main", "image": "b", "env": [{"name": "B", "value": "2"}]}
    patch = by_name(template, {"spec": {"containers": [change], "tolerations": []}})
    assert merged(template, patch)["spec"] == {
        "containers": [main | change | {"env": main["env"] + change["env"]}, {"name": "side"}],
        "tolerations": [],
    }
    gone = by_name(template, {"spec": {"containers": [{"name": "side", "$patch": "delete"}]}})
    assert gone["spec"]["containers"] == [main]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_script_from_windows_is_the_same_script(tmp_path, encoding):
    (tmp_path / "a.sh").write_bytes("kubectl get pods\r\nsleep 1\r\n".encode(encoding))
    assert read_script(tmp_path / "a.sh") == "kubectl get pods\nsleep 1\n"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("sleep 1\n$ kubectl get pods\n", "line 2, has a prompt"),
        ("```sh\nkubectl get pods\n```\n", "Markdown fence"),
        ("if true; then\n", "syntax error"),
        ("#" * 100_001, "at most 100,000 bytes"),
    ],
    ids=["prompt", "fence", "syntax", "size"],
)
def test_a_script_that_cannot_run_says_why(tmp_path, text, said):
    (tmp_path / "a.sh").write_text(text)
    with pytest.raises(UsageError, match=said):
        read_script(tmp_path / "a.sh")


def test_a_bundle_has_only_the_code_that_runs_and_none_of_its_secrets(tmp_path):
    (tmp_path / "conftest.py").write_text(
        "import pytest\n@pytest.fixture\ndef size(): return 3\ndef other(): return 'unseen-1'\n"
    )
    (tmp_path / "test_a.py").write_text(
        "API_KEY = 'named-2'\nUNUSED = 'unseen-3'\n"
        "def test_a(scenario, size):\n"
        "    # the password is unseen-4\n"
        f"    scenario.kubectl('set', 'env', 'deploy/web', 'A={SECRET}', API_KEY)\n"
        "    scenario.note('postgres://me:inside-5@db')\n"
        "def test_b(scenario): 'unseen-6'\n"
    )
    known = left_out()
    known.stand_in(SECRET)
    files = sources(tmp_path / "test_a.py", "test_a", ["size"], {}, known, "")
    assert files.keys() == {"test_a.py", "conftest.py"}
    whole = "".join(files.values())
    assert not [word for word in ("unseen", "named-2", "inside-5", SECRET) if word in whole]
    assert "'A=leftout1'" in whole and "def size()" in whole
    for name, text in files.items():
        compile(text, name, "exec")
