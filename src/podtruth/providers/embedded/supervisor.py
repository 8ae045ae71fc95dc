"""The process that owns a cluster's components and runs its simulated nodes.

It is apart from the test run so that it can clean up after a run that was killed, outlive one that
asks for that, and answer pods on time however busy the run's interpreter is.
"""

import logging
import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec

from podtruth.providers import restarts
from podtruth.providers.embedded import failure, health
from podtruth.providers.embedded.components import Components, Ports
from podtruth.providers.embedded.ports import reserved_port
from podtruth.providers.embedded.process import spawn
from podtruth.providers.embedded.protocol import KEEP, Launch, Outcome
from podtruth.providers.state import StateDir

START_SECONDS = 120
START_POLL_SECONDS = 0.025
WATCH_POLL_SECONDS = 0.1
MANAGER = restarts.MANAGER
GO_PANIC = 2  # the exit status
MAX_PANICS = 50  # a build that cannot stay up is a broken cluster


class Dismissed(BaseException):
    """The cluster is no longer wanted."""


class BrokenError(Exception):
    """A part of the cluster has ended, or never came up."""


class Supervisor:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._state = StateDir(Path(launch.state_dir))
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self._thread_failure: str | None = None
        self._dismissed = self._kept = self._restart_wanted = False
        self._panics = self._orders = 0
        self._ports = ExitStack()  # held for good, since a component may be started again

    def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, self._on_signal)
        signal.signal(restarts.RESTART_SIGNAL, self._on_restart_request)
        threading.excepthook = self._on_thread_error
        try:
            self._answer(self._try_start())
            while True:
                self._pause(WATCH_POLL_SECONDS)
                if self._restart_wanted:
                    self._follow_orders()
                if (broken := self._failure()) and not self._survive_panic():
                    with suppress(OSError):  # a full disk may have room by the next round
                        failure.announce(self._state, broken)
        except Dismissed:
            self._kill_children()
            self._state.remove()

    def _try_start(self) -> Outcome:
        try:
            ports = Ports(*(self._ports.enter_context(reserved_port()) for _ in Ports._fields))
            return Outcome(version=self._start(ports))
        except BrokenError as error:
            return Outcome(failure=str(error))
        except Exception as error:
            logging.exception("the start failed")
            return Outcome(failure=self._failure() or f"supervisor failed: {error}")

    def _start(self, ports: Ports) -> str:
        components = self._components = Components(self._state, self._launch, ports)
        self._spawn(components.etcd())
        # An API server that finds the port closed waits a second before it tries again.
        self._await("etcd", lambda: health.listens(ports.etcd))
        self._spawn(components.api_server())

        # These take most of a second, which the API server needs anyway.
        from podtruth.kube.client import Api
        from podtruth.providers.simulated.kubelet import Kubelet
        from podtruth.providers.simulated.nodes import register_nodes
        from podtruth.providers.simulated.volumes import Provisioner

        api = self._api = Api(self._state.kubeconfig)
        self._await("kube-apiserver", lambda: health.serves(api, "/healthz"))
        from podtruth.providers.controller_manager import command_file

        manager = components.controller_manager()
        command_file(self._state.path).write_text("\n".join(manager))
        self._spawn(manager)
        self._spawn(components.scheduler())
        register_nodes(api, self._launch.nodes, self._launch.version)
        Kubelet(api, self._launch.version).start()
        Provisioner(api).start()
        self._await("kube-controller-manager", lambda: health.controllers_act(api))
        return str(api.get("/version")["gitVersion"]).removeprefix("v")

    def _spawn(self, command: list[str]) -> None:
        program = Path(command[0])
        try:
            self._children[program.name] = spawn(command, self._state.log(program.name))
        except OSError as error:
            raise BrokenError(
                f"{program.name} cannot be run: {error.strerror}. Remove {program.parent} to "
                "download it again, or set PODTRUTH_CACHE to a disk that may hold programs."
            ) from error

    def _survive_panic(self) -> bool:
        """A panic is a finding about a scenario, and the others still need their controllers."""
        manager = self._children.get(MANAGER)
        if not manager or manager.poll() != GO_PANIC or self._panics >= MAX_PANICS:
            return False
        if trace := restarts.panic_trace(self._state.log(MANAGER)):
            self._panics += 1
            self._restart(restarts.Order(), trace)
        return bool(trace)

    def _follow_orders(self) -> None:
        self._restart_wanted = False
        for order in restarts.orders(self._state.path)[self._orders :]:
            self._orders += 1
            try:
                self._restart(order)
            except BrokenError as error:
                failure.announce(self._state, str(error))

    def _restart(self, order: restarts.Order, trace: str = "") -> None:
        name = order.component
        self._children[name].kill()
        self._children[name].wait()
        ended = time.monotonic()
        if order.program:
            self._components.replace(name, order.program)
        if order.kubeconfig:
            self._components.kubeconfigs[name] = order.kubeconfig
        self._spawn(self._components.command(name))
        if name == restarts.API_SERVER:
            self._await(name, lambda: health.serves(self._api, "/healthz"))
        restarts.note_restart(self._state.path, restarts.Restart(ended, trace, name))

    def _await(self, component: str, ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not (broken := self._failure()):
            if ready():
                return
            if time.monotonic() > deadline:
                late = f"was not ready after {START_SECONDS} s"
                raise BrokenError(failure.describe(self._state, component, late))
            self._pause(START_POLL_SECONDS)
        raise BrokenError(broken)

    def _failure(self) -> str | None:
        for name, child in self._children.items():
            if (returncode := child.poll()) is not None:
                return failure.describe(self._state, name, failure.ending(returncode))
        return self._thread_failure

    def _pause(self, seconds: float) -> None:
        """Sleep, listening to the provider."""
        if select.select([] if self._kept else [sys.stdin], [], [], seconds)[0]:
            self._kept = os.read(sys.stdin.fileno(), len(KEEP)) == KEEP
            if not self._kept:
                raise Dismissed
        if self._dismissed:
            raise Dismissed

    def _answer(self, outcome: Outcome) -> None:
        with suppress(BrokenPipeError):  # the provider is gone, as the next pause will find
            os.write(sys.stdout.fileno(), msgspec.json.encode(outcome) + b"\n")

    def _kill_children(self) -> None:
        # A graceful stop takes seconds, to save data that is about to be removed.
        for child in self._children.values():
            child.kill()
        for child in self._children.values():
            child.wait()

    def _on_signal(self, *_: object) -> None:
        self._dismissed = True

    def _on_restart_request(self, *_: object) -> None:
        self._restart_wanted = True

    def _on_thread_error(self, error: threading.ExceptHookArgs) -> None:
        logging.error("a thread of the simulated nodes ended", exc_info=error.exc_value)
        self._thread_failure = self._thread_failure or failure.describe(
            self._state, "supervisor", f"lost its simulated nodes to {error.exc_value!r}"
        )


def main() -> None:
    os.umask(0o077)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    Supervisor(msgspec.json.decode(sys.argv[1], type=Launch)).run()


if __name__ == "__main__":
    main()
