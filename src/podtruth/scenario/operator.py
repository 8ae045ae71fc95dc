"""An operator's process, run against a scenario's cluster, and always ended."""

import os
import re
import shlex
import shutil
import signal
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from podtruth.errors import UsageError
from podtruth.history.records import OPERATOR, Action, Subject
from podtruth.providers.embedded.ports import reserved_port
from podtruth.scenario.operator_output import Output, errors_in
from podtruth.scenario.stage import Stage
from podtruth.scenario.warden import Ward

STOP_SECONDS = 5.0
_PORT = re.compile(r"\{port\d?\}")
_LOOPBACK = "127.0.0.1,localhost,::1"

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
        self._stage, self._words, self._cwd = stage, _with_ports(check_command(command)), cwd
        # Or a client library would prefer the cluster that podtruth itself runs in.
        own = {k: v for k, v in os.environ.items() if not k.startswith("KUBERNETES_SERVICE_")}
        # Python's clients send even a request for 127.0.0.1 to the machine's proxy.
        direct = ",".join(filter(None, [own.get("NO_PROXY") or own.get("no_proxy"), _LOOPBACK]))
        self._env = (
            own | {"PYTHONUNBUFFERED": "1", "NO_PROXY": direct, "no_proxy": direct} | dict(env)
        )
        # Its arguments may hold a credential, so the history has only the program's name.
        self.subject = Subject(OPERATOR, Path(self._words[0]).name)
        arguments = [word.replace(stage.namespace, " ") for word in self._words[1:]]
        stage.recorder.secrets.learn({"args": arguments})
        values = [word.partition("=")[2] if word.startswith("-") else word for word in arguments]
        stage.left_out.values |= dict.fromkeys([*values, *env.values()])
        stage.check_health()
        self._output = Output()
        self._ward: Ward | None = None
        self._changing = threading.Lock()  # a fault restarts it from a thread of its own
        stage.operators.append(self)
        stage.api.webhook_seconds = stage.header.operator_start  # its webhooks are down till then
        self._start("start")

    def __repr__(self) -> str:
        return f"<{self.subject}>"

    def restart(self) -> None:
        """Kill it with no warning, as a lost node does, and run it again."""
        self._stage.check_health()
        self.revive()

    def revive(self) -> None:
        with self._changing:
            self.end(grace=0)
            self._start("restart")

    def suspend(self) -> None:
        if ward := self._ward:
            ward.signal(signal.SIGSTOP)

    def resume(self) -> None:
        if ward := self._ward:
            ward.signal(signal.SIGCONT)

    @property
    def log(self) -> str:
        """What it has printed. Whatever a scenario quotes of it stays out of results."""
        text = self.output().decode(errors="replace")
        self._stage.recorder.secrets.withhold(self, text)
        return text

    def output(self) -> bytes:
        if self.failure():
            self._output.drain()
        return bytes(self._output)

    def errors(self) -> list[str]:
        """The lines of its log that tell of one."""
        return errors_in(self.output().decode(errors="replace"))

    def failure(self) -> str | None:
        if (code := ward.poll() if (ward := self._ward) else None) is None:
            return None
        return f"the operator {self.subject.name} exited with {code}; see its log"

    def end(self, grace: float = STOP_SECONDS) -> None:
        ward, self._ward = self._ward, None
        if ward:
            ward.end(grace)
            self._output.drain()

    def _start(self, verb: str) -> None:
        self._stage.record(Action(self._stage.now(), verb, self.subject))
        self._output.add(f"--- {verb} at {self._stage.now():.1f} s\n".encode())
        try:
            self._ward = Ward(self._words, self._env, self._cwd, piped=True)
        except OSError as error:
            raise UsageError(
                f"Cannot run {self._words[0]}: {error.strerror}. Check the command."
            ) from error
        assert self._ward.output
        self._output.follow(self._ward.output)


def _with_ports(words: list[str]) -> list[str]:
    """Operators that run side by side cannot all serve their metrics on port 8080."""
    with ExitStack() as held:
        names = dict.fromkeys(name for word in words for name in _PORT.findall(word))
        ports = {name: str(held.enter_context(reserved_port())) for name in names}
    return [_PORT.sub(lambda found: ports[found[0]], word) for word in words]
