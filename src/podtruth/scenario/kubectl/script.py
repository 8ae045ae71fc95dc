"""A reporter's shell script, run as a scenario's steps."""

import os
import re
import secrets
import shlex
import subprocess
import sys
import threading
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path

from podtruth.documents import read_text
from podtruth.errors import PodtruthError, UsageError
from podtruth.history.objects import Workload
from podtruth.history.records import Note
from podtruth.providers.embedded.ports import LOOPBACK
from podtruth.scenario.kubectl.steps import Kubectl
from podtruth.scenario.stage import MAX_HOLD_SECONDS, Halt, Stage
from podtruth.scenario.warden import Ward

MAX_SCRIPT_BYTES = 100_000  # it is given to bash as an argument, and Linux takes 128 KiB in one
_PASTED = re.compile(r"^(```|[$%] *kubectl )", re.MULTILINE)
_NO_CONTAINERS = (
    "on simulated nodes every image runs and every probe passes; if the steps need one that does "
    "not, use --provider kind"
)


def read_script(path: Path) -> str:
    text = read_text(path).replace("\r\n", "\n")
    if len(text.encode()) > MAX_SCRIPT_BYTES or "\0" in text:
        raise UsageError(
            f"{path} is not text of at most {MAX_SCRIPT_BYTES:,} bytes. Move its manifests into "
            "files beside it."
        )
    if pasted := _PASTED.search(text):
        line = text.count("\n", 0, pasted.start()) + 1
        raise UsageError(
            f"{path}, line {line}, has a prompt or a Markdown fence. Keep only the commands, "
            "without what they printed."
        )
    parsed = subprocess.run(["bash", "-nc", text, path.name], capture_output=True, check=False)
    if parsed.returncode:
        said = parsed.stderr.decode(errors="replace").partition("\n")[0].replace(" -c:", "")
        raise UsageError(f"{said}. Correct the script.")
    return text


def run_script(stage: Stage, kubectl: Kubectl, path: Path) -> None:
    """It runs in its own folder and stops at the first command that fails, as under `set -e`."""
    text = read_script(path)
    if stage.cluster.nodes == "simulated":
        stage.record(Note(stage.now(), _NO_CONTAINERS))
    desk = _Desk(kubectl)
    stage.at_the_end.callback(desk.close)
    environment = kubectl.environment | {"PODTRUTH_STEPS": desk.address}
    environment["PATH"] = f"{_shim_folder(stage)}{os.pathsep}{environment.get('PATH', '')}"
    environment["PODTRUTH_NAMESPACE"] = stage.namespace
    script = Ward(["bash", "-ec", text, path.name], environment, path.parent, piped=False)
    try:
        ended = stage.watch_until(
            stage.now() + MAX_HOLD_SECONDS, lambda: desk.errors or script.poll() is not None
        )
    finally:
        code = script.end()
    if desk.errors:
        raise desk.errors[0]
    if not ended:
        raise PodtruthError(f"{path.name} did not end in {MAX_HOLD_SECONDS:.0f} s")
    if code:
        why = kubectl.failure or "a command failed, whose output -s shows"
        raise PodtruthError(
            f"{path.name} stopped with exit code {code}: {why}. If that is meant to fail, put "
            "`|| true` after it"
        )
    if not stage.replay().of_kind(Workload):
        raise PodtruthError(f"{path.name} made no workload, so there is nothing to judge")


def _shim_folder(stage: Stage) -> Path:
    folder = Path(stage.cluster.state_dir, f"{stage.token}-bin")
    folder.mkdir(mode=0o700, exist_ok=True)
    shim = shlex.join([sys.executable, "-IS", str(Path(__file__).with_name("shim.py"))])
    (folder / "kubectl").write_text(f'#!/bin/sh\nexec {shim} "$@"\n')
    (folder / "kubectl").chmod(0o700)
    return folder


class _Desk:
    """Answers the shims. A script may run several at once, in a pipe or in the background."""

    def __init__(self, kubectl: Kubectl) -> None:
        self._kubectl, self._key = kubectl, secrets.token_hex(16)
        self._listener = Listener((LOOPBACK, 0), backlog=64, authkey=self._key.encode())
        self.address = f"{self._listener.address[1]} {self._key}"
        self.errors: list[BaseException] = []
        self._closing = False
        self._thread = threading.Thread(target=self._accept, name="steps", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing = True
        Client(self._listener.address, authkey=self._key.encode()).close()  # ends its `accept`
        self._thread.join()
        self._listener.close()

    def _accept(self) -> None:
        while True:
            with suppress(OSError, EOFError, AuthenticationError):
                shim = self._listener.accept()
                if self._closing:
                    shim.close()
                    return
                threading.Thread(target=self._answer, args=(shim,), daemon=True).start()

    def _answer(self, shim: Connection) -> None:
        with shim, suppress(OSError, EOFError):  # the script may kill what it has started
            try:
                with self._kubectl.step(*shim.recv()) as launch:
                    shim.send((launch.words, launch.input, ""))
                    if launch.words:
                        launch.code, launch.error = shim.recv()
                shim.send(None)
            except (PodtruthError, Halt) as error:
                self.errors.append(error)
                shim.send(([], None, f"{error}\n"))
