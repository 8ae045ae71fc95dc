"""An operator's process, run against a scenario's cluster, and always ended."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from podtruth.check.graces.disruptions import STARTUP_SECONDS
from podtruth.errors import UsageError
from podtruth.history.records import OPERATOR, Action, Subject
from podtruth.results.operator_log import MAX_LOG_BYTES
from podtruth.scenario.stage import Stage

STOP_SECONDS = 5.0
# It leads the operator's process group, and kills that group when its input ends, as it does
# however podtruth ends.
_WARDEN = ["sh", "-c", "trap '' HUP INT TERM; read _; kill -s KILL 0"]

Command = str | Sequence[str | Path]


def check_command(command: Command) -> list[str]:
    """Its words. Text is split as a shell would split it, and no shell runs it."""
    try:
        words = (
            shlex.split(command) if isinstance(command, str) else [str(word) for word in command]
        )
    except ValueError as error:
        raise UsageError(
            f"The operator's command cannot be read: {error}. Check its quotes."
        ) from error
    if not words or not shutil.which(words[0]):
        # What follows may be a credential, and this message may go into the results.
        first = re.sub(r"(?s)([=\s]).*", r"\1...", "".join(words[:1]))
        raise UsageError(
            f"The operator's command begins with {first[:100]!r}, which is no program "
            "here. Give its path; for variables or pipes, write sh -c '...'."
        )
    return words


class Operator:
    def __init__(
        self, stage: Stage, command: Command, env: Mapping[str, str], cwd: str | Path | None
    ) -> None:
        self._stage, self._words, self._cwd = stage, check_command(command), cwd
        # Or a client library would prefer the cluster that podtruth itself runs in.
        own = {k: v for k, v in os.environ.items() if not k.startswith("KUBERNETES_SERVICE_")}
        self._env = own | {"PYTHONUNBUFFERED": "1"} | dict(env)
        # Its arguments may hold a credential, so the history has only the program's name.
        self.subject = self._subject = Subject(OPERATOR, Path(self._words[0]).name)
        arguments = [word.replace(stage.namespace, " ") for word in self._words[1:]]
        stage.recorder.secrets.learn({"args": arguments})
        values = [word.partition("=")[2] if word.startswith("-") else word for word in arguments]
        stage.left_out.values |= dict.fromkeys([*values, *env.values()])
        stage.check_health()
        # It has no name, so it goes with a run that is killed.
        self._log = tempfile.TemporaryFile(buffering=0, dir=stage.cluster.state_dir)  # noqa: SIM115
        self._processes: list[subprocess.Popen[bytes]] = []
        self._changing = threading.Lock()  # a fault restarts it from a thread of its own
        stage.operators.append(self)
        stage.api.webhook_seconds = STARTUP_SECONDS  # its webhooks are down while it starts
        self._start("start")

    def __repr__(self) -> str:
        return f"<{self._subject}>"

    def restart(self) -> None:
        """Kill it with no warning, as a lost node does, and run it again."""
        self._stage.check_health()
        self.revive()

    def revive(self) -> None:
        with self._changing:
            self.end(grace=0)
            self._start("restart")

    def suspend(self) -> None:
        self._signal(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal(signal.SIGCONT)

    def _signal(self, number: signal.Signals) -> None:
        """The warden is left out, so that it can still end them."""
        for process in self._processes[1:]:
            with suppress(psutil.Error):
                leader = psutil.Process(process.pid)
                for member in (leader, *leader.children(recursive=True)):
                    member.send_signal(number)

    @property
    def log(self) -> str:
        """The end of what it has printed. Whatever a scenario quotes of it stays out of results."""
        text = self.output().decode(errors="replace")
        self._stage.recorder.secrets.withhold(self, text)
        return text

    def output(self) -> bytes:
        descriptor = self._log.fileno()
        start = max(0, os.fstat(descriptor).st_size - MAX_LOG_BYTES)
        return os.pread(descriptor, MAX_LOG_BYTES, start)

    def close(self) -> None:
        self.end()
        self._log.close()

    def failure(self) -> str | None:
        code = next((process.poll() for process in self._processes[1:]), None)
        return (
            None
            if code is None
            else f"the operator {self._subject.name} exited with {code}; see its log"
        )

    def end(self, grace: float = STOP_SECONDS) -> None:
        if not self._processes:
            return
        (warden, process), self._processes = self._processes, []
        strays = []  # those that left its process group
        with suppress(psutil.Error):
            strays = (
                psutil.Process(process.pid).children(recursive=True)
                if process.poll() is None
                else []
            )
        if grace:
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(warden.pid, signal.SIGTERM)
                process.wait(grace)
        warden.communicate()
        process.kill()
        process.wait()
        for stray in strays:
            with suppress(psutil.Error):
                stray.kill()

    def _start(self, verb: str) -> None:
        self._stage.record(Action(self._stage.now(), verb, self._subject))
        warden = subprocess.Popen(_WARDEN, stdin=subprocess.PIPE, process_group=0)
        try:
            self._log.write(f"--- {verb} at {self._stage.now():.1f} s\n".encode())
            process = subprocess.Popen(
                self._words,
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                env=self._env,
                cwd=self._cwd,
                process_group=warden.pid,
            )
        except OSError as error:
            warden.communicate()
            raise UsageError(
                f"Cannot run {self._words[0]}: {error.strerror}. Check the command."
            ) from error
        self._processes = [warden, process]
