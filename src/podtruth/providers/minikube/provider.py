"""The minikube provider."""

import os
import shlex
from pathlib import Path

from podtruth.providers.local.audit import server_flags
from podtruth.providers.local.commands import CommandError, run
from podtruth.providers.local.engine import ENGINES, TRANSFER_SECONDS, NoEngineError, find_engine
from podtruth.providers.local.programs import program
from podtruth.providers.local.provider import LocalProvider
from podtruth.providers.minikube.flags import allow_auditing, start_flags
from podtruth.providers.state import Command, StateDir

AUDIT_POLICY = "/var/lib/minikube/certs/podtruth-audit-policy.json"  # which the server mounts


class MinikubeProvider(LocalProvider):
    name = "minikube"

    def _prepare(self) -> tuple[str, ...]:
        self._flags = start_flags(self._request)
        driver = self._request.minikube_driver
        self._engine = find_engine(driver) if driver in ENGINES else None
        self._minikube = str(program("minikube", self._console))
        self._home = str(Path(os.environ.get("MINIKUBE_HOME") or Path.home()).absolute())
        self._audit_policy = AUDIT_POLICY if allow_auditing(self._flags) else None
        return self._home, *self._flags

    def _creation(self, state: StateDir) -> Command:
        # With its certificates inside, the kubeconfig can be copied like any other provider's.
        ours = (f"--nodes={self._request.nodes}", "--embed-certs", "--interactive=false")
        audit = server_flags(self._audit_policy) if self._audit_policy else {}
        auditing = (f"--extra-config=apiserver.{name}={value}" for name, value in audit.items())
        return self._command(state, "start", *ours, *auditing, *self._flags)

    def _control_plane(self, state: StateDir) -> str:
        return state.name

    def _teardown(self, state: StateDir) -> tuple[Command, ...]:
        return (self._command(state, "delete"),)

    def _load(self, state: StateDir, image: str, archive: Path) -> None:
        try:
            engine = self._engine or find_engine()
        except NoEngineError:
            source = image  # a virtual machine needs no engine, and minikube can pull
        else:
            engine.obtain(image, self._console)
            engine.save(image, archive)
            source = str(archive)
        said = run(self._command(state, "image", "load", "--", source), seconds=TRANSFER_SECONDS)
        # It exits with 0 even when the nodes refuse the image.
        listed = run(self._command(state, "image", "ls"), seconds=TRANSFER_SECONDS)
        if image.partition("@")[0] not in listed:
            raise CommandError(f"minikube does not list it after loading it. {said}".strip())

    def _shell(self, state: StateDir, node: str, script: str) -> Command:
        remote = shlex.join(["sudo", "sh", "-c", script])
        return self._command(state, "ssh", f"--node={node}", "--", remote)

    def _command(self, state: StateDir, *arguments: str) -> Command:
        environment = {
            "KUBECONFIG": str(state.kubeconfig),
            "MINIKUBE_HOME": self._home,
            "MINIKUBE_IN_STYLE": "false",
            "MINIKUBE_WANTUPDATENOTIFICATION": "false",
        }
        return Command((self._minikube, f"--profile={state.name}", *arguments), environment)
