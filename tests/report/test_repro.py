"""repro.sh: what it shows, what it refuses, and what it does on a real control plane."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from msgspec.structs import replace

from podtruth.check.known.catalogue import entry
from podtruth.history.file import read_history
from podtruth.history.records import Action, Cell, Fault, Subject
from podtruth.history.replay import Replay
from podtruth.kube.manifest.editing import stock
from podtruth.report.bundle.issue import render_issue
from podtruth.report.bundle.manifests import render_manifests
from podtruth.report.bundle.repro import podtruth_command, recipe_for, render_repro
from podtruth.results.evidence import judged
from podtruth.versions import Version
from podtruth.waiting import wait_until
from tests.report.test_bundle import HOSTILE, lying

BUGS = Path(__file__).parents[1] / "seeded" / "bugs"
needs_kubectl = pytest.mark.skipif(not shutil.which("kubectl"), reason="needs kubectl")

# It logs its calls, and reports two pods and a ReplicaSet as the environment says.
STAND_IN = """#!/bin/sh
printf "%s\\n" "$*" >> calls
case $* in
  "config get-contexts"*) printf 'some-context\\nother\\n' ;;
  "config view"*) echo "a copy" ;;
  *"get serviceaccounts"*) echo serviceaccount/default ;;
  *"get pods"*) for n in 1 2; do echo "rs-$n Running <none> ${READY:-True} <none> n"; done ;;
  *"get replicaset"*) echo "${SAYS:-7}" ;;
  *"-f -"*) cat >> calls; exit "${APPLY:-0}" ;;
esac
"""


def recorded(bug):
    return read_history(BUGS / f"{bug}.jsonl.gz")


def script_of(history):
    case, result = judged(history)
    return render_repro(case, recipe_for(case, result))


def issue_of(history):
    case, result = judged(history)
    return render_issue(case, result, recipe_for(case, result))


def with_steps(history, *actions):
    records = sorted([*history.records, *actions], key=lambda record: record.t)
    return type(history)(history.header, records)


def with_kubectl(history, t, *args, **detail):
    subject = Subject("Namespace", history.header.namespace)
    return with_steps(history, Action(t, "kubectl", subject, {"args": list(args), **detail}))


def run_with_stand_in(folder, history, *arguments, stand_in=STAND_IN, **env):
    (folder / "repro.sh").write_text(script_of(history))
    (folder / "kubectl").write_text(stand_in)
    (folder / "kubectl").chmod(0o755)
    return subprocess.run(
        ["sh", "repro.sh", *arguments],
        cwd=folder,
        env={"PATH": f"{folder}:/usr/bin:/bin", "PATIENCE": "0", "TMPDIR": str(folder)} | env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=50,
    )


def test_hostile_text_stays_text(tmp_path):
    history = with_kubectl(
        lying(HOSTILE), 1.6, "annotate", "rs/rs", f"note={HOSTILE}", left_out=[HOSTILE]
    )
    (tmp_path / "kubectl").write_text(STAND_IN)
    (tmp_path / "kubectl").chmod(0o755)
    # Every wait is met at once, so that none can stop the script early.
    script = script_of(history).replace("# ---- The steps", "await() { :; }")
    env = {"PATH": f"{tmp_path}:/usr/bin:/bin"}
    script = script.replace("throughout 3", "throughout 0").replace("sleep", ":")
    done = subprocess.run(["sh", "-c", script, "-", "other"], cwd=tmp_path, env=env, check=False)
    assert done.returncode == 1
    assert f"annotate rs/rs note={HOSTILE}" in (tmp_path / "calls").read_text()
    assert not (tmp_path / "pwned").exists()


@pytest.mark.parametrize("arguments", [[], [""], ["--help"], ["some"], ["other", "some-context"]])
def test_it_must_be_told_its_context(tmp_path, arguments):
    (tmp_path / "config").write_text("current-context: other")
    done = run_with_stand_in(tmp_path, lying(), *arguments, KUBECONFIG="config")
    assert (done.returncode, "Usage:" in done.stderr) == (2, True)
    assert done.stderr.endswith("some-context\nother\n")
    assert set((tmp_path / "calls").read_text().splitlines()) == {"config get-contexts -o name"}


def test_it_says_its_context_and_its_verdict_and_cleans_up(tmp_path):
    done = run_with_stand_in(tmp_path, lying(), "some-context")
    assert done.returncode == 1, done.stdout + done.stderr
    assert done.stdout.startswith("Using the context some-context,")
    assert "readyReplicas said 7, and should say 2." in done.stdout
    assert " delete namespace " in (tmp_path / "calls").read_text().splitlines()[-1]
    assert not list(tmp_path.glob("tmp.*"))


@pytest.mark.parametrize("env", [{"APPLY": "1"}, {"READY": "False", "SAYS": "0"}])
def test_it_cannot_tell_unless_it_reached_the_trigger(tmp_path, env):
    done = run_with_stand_in(tmp_path, lying(), "some-context", **env)
    assert (done.returncode, "CANNOT TELL" in done.stdout) == (3, True)
    assert " delete namespace " in (tmp_path / "calls").read_text()


def test_a_status_that_cannot_be_read_is_not_taken_for_a_true_one(tmp_path):
    failing = STAND_IN.replace('echo "${SAYS:-7}"', "exit 1")
    assert run_with_stand_in(tmp_path, lying(), "other", stand_in=failing).returncode == 3


def test_it_says_why_it_needs_podtruth(tmp_path):
    done = run_with_stand_in(tmp_path, recorded("job-deadline-lost"))
    assert done.returncode == 3
    assert "because it must pause or restart the controller manager" in done.stdout
    assert "podtruth run --kubernetes=1.21.2 suites/" in done.stdout


def test_most_recorded_bugs_need_only_kubectl_and_a_short_script():
    lengths, total = [], 0
    for path in BUGS.glob("*.jsonl.gz"):
        case, result = judged(read_history(path))
        # No script can replay a watch, a fault or an upgrade, and a plain run has none of them.
        if result.findings and not (case.replay.header.passive or case.replay.records(Fault)):
            recipe, total = recipe_for(case, result), total + 1
            script = render_repro(case, recipe)
            subprocess.run(["sh", "-n"], input=script, text=True, check=True)
            if recipe.check:
                yaml = sum(step.manifest.count("\n") for step in recipe.steps)
                lengths.append(script.count("\n") - yaml)
    assert len(lengths) >= 0.7 * total > 40
    assert sorted(lengths)[int(0.8 * len(lengths))] < 100


def test_any_count_that_the_bug_froze_shows_it():
    script = script_of(recorded("statefulset-frozen-by-quota"))
    assert ".status.replicas -lt 2 || says statefulset/web .status.readyReplicas -lt 2" in script


def test_the_taint_bug_takes_one_taint_on_a_node_of_the_cluster():
    history = recorded("daemonset-ignores-taint")
    script = script_of(history)
    steps = issue_of(history).partition("### How can we")[2].partition("`repro.sh`")[0]
    assert '`kubectl taint node "$node1" maintenance:NoSchedule`' in steps
    assert steps.count("\n") < 35
    for scaffolding in ("podtruth", "securityContext", "command", "nodeSelector", "resources"):
        assert scaffolding not in steps
    assert "# It puts the taint maintenance on a node" in script.partition("set -eu")[0]
    assert "add_node" not in script


@pytest.mark.parametrize(
    ("bug", "setting", "is_needed"),
    [
        ("job-inactive-during-backoff", "trap 'exit 1' USR1", True),
        ("statefulset-omits-finished-pod", "trap 'exit 1' USR1", False),
        ("statefulset-availability-late", "readinessGates", True),
        ("budget-misses-relabelled-pod", "readinessGates", False),
        ("quota-misses-end-during-first-count", "cpu: 10m", True),
        ("statefulset-frozen-by-quota", "cpu: 10m", False),
    ],
)
def test_scaffolding_stays_only_where_a_step_needs_it(bug, setting, is_needed):
    assert (setting in script_of(recorded(bug))) == is_needed


def in_a_cell(*later):
    history = with_steps(
        lying(),
        Action(1.6, "apply", Subject("Service", "front"), {"manifest": stock("service.yaml")}),
        Action(1.65, "quota", Subject("ResourceQuota", "cap"), {"hard": {"pods": "50"}}),
        Cell(1.7, "replicaset-plain-grow"),
        Action(1.8, "scale", Subject("ReplicaSet", "rs"), {"spec": {"replicas": 2}}),
        *later,
    )
    row = "suites/test_grid.py::test_cells[replicaset-plain-size]"
    return type(history)(replace(history.header, scenario=row), history.records)


def test_a_cell_has_only_the_neighbours_that_it_uses():
    alone = script_of(in_a_cell())
    assert ("kind: Service" in alone, "create quota" in alone) == (False, False)
    used = script_of(in_a_cell(Action(1.9, "delete", Subject("Service", "front"))))
    assert ("kind: Service" in used, "create quota" in used) == (True, False)


def test_the_command_names_the_cell_and_not_its_row():
    command = podtruth_command(Replay(in_a_cell()), "replicaset-plain-grow")
    assert command.endswith(" 'suites/test_grid.py::test_cell[replicaset-plain-grow]'")


@pytest.mark.parametrize(
    "command",
    [
        "delete pods --all -A",
        "delete pod x --all-namespaces",
        "delete pod x -n kube-system",
        "delete pod x -nkube-system",
        "delete pod x --namespace=kube-system",
        "delete pod x --kubeconfig=/other",
        "delete pod x --server https://other.example",
        "delete pod x --context=other",
        "delete pod x --token=t",
        "delete pod x --as=admin",
        "delete --raw=/api/v1/nodes/node-1",
        "delete namespace kube-system",
        "delete ns/kube-system",
        "delete pod,node --all",
        "delete pod/x clusterrole/a=b",
        "delete deployments.example.com x",
        "delete node node-1",
        "apply -f /etc/passwd",
        "apply -f https://other.example -f -",
        "patch rs rs --patch-file=/etc/passwd",
        "create secret generic x --from-file=/etc/passwd",
        "create clusterrolebinding x",
        "label namespace kube-system a=b",
        "label nodes --all a=b",
        "taint node node-1 a:NoExecute",
        "taint node node-1 node.kubernetes.io/out-of-service:NoSchedule",
        "drain node-1",
        "exec rs-1 -- true",
        "run x --image=i -- true",
        "cp rs-1:/a /b",
        "config use-context other",
        "proxy",
        "some-plugin",
        "",
    ],
)
def test_a_command_that_reaches_further_needs_podtruth(command):
    script = script_of(with_kubectl(lying(), 1.6, *command.split()))
    assert "only podtruth can take the step" in script
    assert "\nkubectl" not in script


def test_a_manifest_of_a_cluster_wide_kind_needs_podtruth():
    node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node-1"}}
    script = script_of(with_kubectl(lying(), 1.6, "delete", "-f", "-", objects=[node]))
    assert "only podtruth can take the step" in script


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("set image rs/rs main=r.example/a:2", "kubectl set image rs/rs main=r.example/a:2"),
        ("scale rs rs --replicas 3", "kubectl scale rs rs --replicas=3"),
        ("label rs/rs example.com/a-", "kubectl label rs/rs example.com/a-"),
        ('patch rs rs -p {"a":1}', """kubectl patch rs rs '--patch={"a":1}'"""),
    ],
)
def test_a_kubectl_step_is_in_the_script_and_the_issue(command, line):
    history = with_kubectl(lying(), 1.6, *command.split())
    assert f"\n{line}\n" in script_of(history)
    assert f"`{line}`" in issue_of(history)


def test_a_generated_pod_and_a_node_are_found_again_and_the_node_is_put_back():
    history = recorded("daemonset-counts-stopping-pod")
    replay = Replay(history)
    t = replay.records(Action)[-1].t - 0.01
    pod = next(
        one for life in replay.lives.values() if (one := life.state.at(t)) and one.kind == "Pod"
    )
    history = with_kubectl(history, t, "annotate", "pod", pod.name, "a=1")
    script = script_of(with_kubectl(history, t + 0.001, "label", "node", pod.node, "zone=a"))
    assert pod.name not in script.partition("set -eu")[2]
    assert 'kubectl annotate pod "$pod1" a=1\n' in script
    assert "node1=$(free_nodes '!zone' |" in script
    assert '  kubectl label node "$node1" zone- ' in script


def test_what_was_left_out_is_named():
    history = with_kubectl(
        lying(),
        1.6,
        "apply",
        "--filename=-",
        objects=[stock("pod.yaml")],
        left_out=["spec.volumes"],
    )
    assert "# Left out: spec.volumes\nkubectl apply -f - <<'EOF'\n" in script_of(history)
    assert "`spec.volumes`" in issue_of(history)
    assert "# Left out: spec.volumes\napiVersion: v1" in render_manifests(Replay(history))


class Run:
    """A recorded bug's script on a real control plane, with a kubeconfig that is its own."""

    def __init__(self, folder, cluster, bug):
        (folder / "repro.sh").write_text(script_of(recorded(bug)))
        self.kubeconfig = folder / "kubeconfig"
        self._env = os.environ | {
            "KUBECONFIG": str(cluster.kubeconfig),
            "KUBECACHEDIR": str(folder),
        }
        self.kubeconfig.write_text(self.kubectl("config", "view", "--flatten"))
        self.script = subprocess.Popen(
            ["sh", "repro.sh", self.kubectl("config", "current-context").strip()],
            cwd=folder,
            env=self._env | {"KUBECONFIG": str(self.kubeconfig)},
            stdout=subprocess.PIPE,
            text=True,
            process_group=0,
        )

    def kubectl(self, *words, given=None):
        return subprocess.check_output(["kubectl", *words], env=self._env, text=True, input=given)

    def leftovers(self):
        everything = self.kubectl("get", "namespaces,nodes,leases,pods,events", "-A", "-o", "wide")
        taints = self.kubectl("get", "nodes", "-o", "jsonpath={.items[*].spec.taints[*].key}")
        own = [line for line in everything.splitlines() if "podtruth-repro" in line]
        return own + [key for key in taints.split() if key == "maintenance"]


@needs_kubectl
@pytest.mark.parametrize("bug", ["budget-misses-relabelled-pod", "job-suspended-never-completes"])
def test_it_exits_by_whether_the_release_has_the_bug(tmp_path, embedded, kubernetes_version, bug):
    run = Run(tmp_path, embedded, bug)
    assert run.script.stdout.readline().startswith("Using the context ")
    run.kubeconfig.write_text("not: [a kubeconfig")  # it has its own copy by now
    output = run.script.communicate(timeout=120)[0]
    assert run.script.returncode == entry(bug).affects(Version.parse(kubernetes_version)), output


@needs_kubectl
@pytest.mark.slow
@pytest.mark.parametrize(
    ("bug", "moment"),
    [
        ("daemonset-ignores-taint", "tainted"),
        ("daemonset-ignores-deleted-node", "deleted"),
        ("statefulset-omits-finished-pod", "annotate"),
    ],
    ids=["taint", "fake-nodes", "finalizer"],
)
def test_ctrl_c_leaves_nothing_behind(tmp_path, embedded, bug, moment):
    run = Run(tmp_path, embedded, bug)
    # Like a network plugin, it has a pod on every node.
    neighbour = stock("daemonset.yaml")
    neighbour["spec"]["template"]["spec"]["tolerations"] = [{"operator": "Exists"}]
    run.kubectl("apply", "-n", "default", "-f", "-", given=json.dumps(neighbour))
    try:
        with run.script:
            assert any(moment in line for line in run.script.stdout)
            assert run.leftovers()
            os.killpg(run.script.pid, signal.SIGINT)
            assert run.script.wait(60) == 130
        wait_until(lambda: not run.leftovers(), every=1, seconds=30)
        assert run.leftovers() == []
    finally:
        run.kubectl("delete", "-n", "default", "daemonset/agent")
    with pytest.raises(ProcessLookupError):
        os.killpg(run.script.pid, 0)
