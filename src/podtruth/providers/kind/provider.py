"""The kind provider."""

import re
import sys
from importlib.util import find_spec
from pathlib import Path

import yaml

from podtruth.errors import PodtruthError
from podtruth.providers.binaries.packages import install
from podtruth.providers.kind.images import kind_needed_by, node_image
from podtruth.providers.local.audit import server_flags
from podtruth.providers.local.commands import run
from podtruth.providers.local.engine import CHOICE, TRANSFER_SECONDS, find_engine
from podtruth.providers.local.programs import PACKAGES, program
from podtruth.providers.local.provider import LocalProvider
from podtruth.providers.state import Command, StateDir, write_private
from podtruth.shipped import shipped
from podtruth.versions import Version

AUDIT_POLICY = "/etc/kubernetes/pki/podtruth-audit-policy.json"  # a folder that the server mounts


class KindProvider(LocalProvider):
    name = "kind"

    def _prepare(self) -> tuple[str, ...]:
        require_pytest_kind()
        self._engine = find_engine()
        self._kind = str(program("kind", self._console))
        if image := self._request.node_image:
            self._engine.obtain(image, self._console)
        self._image = image or node_image(self._request.kubernetes, self._engine, self._console)
        if (needed := kind_needed_by(self._image)) > _version_of(self._kind):
            installed = install(PACKAGES["kind"], None, self._console)
            if installed.version < needed:
                raise PodtruthError(
                    f"{self._image} needs kind {needed} or newer. Put that on PATH, "
                    "or give an older --kubernetes."
                )
            self._kind = str(installed.bin_dir / "kind")
        self._config = kind_config(self._request.nodes, self._request.feature_gates)
        self._audit_policy = AUDIT_POLICY
        return self._engine.name, self._image, self._config

    def _creation(self, state: StateDir) -> Command:
        config = write_private(state.path / "kind.yaml", (self._config + _auditing()).encode())
        helper = (sys.executable, "-P", "-m", "podtruth.providers.kind.create")
        cluster = (state.name, str(state.kubeconfig), self._image, str(config))
        return self._command(state, *helper, *cluster, self._kind, self._kubectl)

    def _control_plane(self, state: StateDir) -> str:
        return f"{state.name}-control-plane"

    def _working_directory(self, state: StateDir) -> Path:
        return state.path  # for the folder that KindCluster makes

    def _teardown(self, state: StateDir) -> tuple[Command, ...]:
        delete = self._command(state, self._kind, "delete", "cluster", f"--name={state.name}")
        if self._engine.name != "podman":
            return (delete,)
        # kind makes a volume before each node, labelled with its name, and forgets the volume if
        # the node never comes to be.
        workers = (f"worker{n if n > 1 else ''}" for n in range(1, self._request.nodes))
        labels = (f"--filter=label={state.name}-{node}" for node in ("control-plane", *workers))
        return delete, *(self._engine.command("volume", "prune", "--force", x) for x in labels)

    def _load(self, state: StateDir, image: str, archive: Path) -> None:
        self._engine.obtain(image, self._console)
        self._engine.save(image, archive)
        # `kind load` demands every platform of an image, and newer Dockers save only their own.
        importer = ("ctr", "--namespace=k8s.io", "images", "import", "-")
        for node in self._nodes:
            with archive.open("rb") as file:
                command = self._engine.command("exec", "--interactive", node, *importer)
                run(command, seconds=TRANSFER_SECONDS, stdin=file)

    def _shell(self, state: StateDir, node: str, script: str) -> Command:
        return self._engine.command("exec", "--interactive", node, "sh", "-c", script)

    def _command(self, state: StateDir, *arguments: str) -> Command:
        return Command(arguments, {CHOICE: self._engine.name, "KUBECONFIG": str(state.kubeconfig)})


def _version_of(kind: str) -> Version:
    found = re.search(r"\d+\.\d+\.\d+", run(Command((kind, "version"), {}), seconds=60))
    return Version.parse(found[0]) if found else Version(0, 0)


def kind_config(nodes: int, gates: dict[str, bool] | None = None) -> str:
    config = yaml.safe_load((shipped("manifests") / "kind" / "three-nodes.yaml").read_bytes())
    control_plane, *_, worker = config["nodes"]
    config["nodes"] = [control_plane, *(dict(worker) for _ in range(nodes - 1))]
    if gates:
        config["featureGates"] = gates
    return yaml.safe_dump(config)


def _auditing() -> str:
    """kind applies the patch whose version it writes for kubeadm, and ignores the other."""
    patches = [
        {
            "apiVersion": f"kubeadm.k8s.io/{version}",
            "kind": "ClusterConfiguration",
            "apiServer": {"extraArgs": server_flags(AUDIT_POLICY)},
        }
        for version in ("v1beta2", "v1beta3")
    ]
    return yaml.safe_dump({"kubeadmConfigPatches": [yaml.safe_dump(patch) for patch in patches]})


def require_pytest_kind() -> None:
    if not find_spec("pytest_kind"):
        raise PodtruthError(
            "The kind provider needs pytest-kind, which is optional because it is under the GPL. "
            "Install it with `pip install pytest-kind`, or podtruth's extra `kind`."
        )
