"""One kubectl command as a step: kept to the scenario's namespace, and put in its history."""

import json
import os
import shlex
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from podtruth.documents import parse_documents
from podtruth.errors import PodtruthError, UsageError
from podtruth.history.records import Action, Note, Request, Subject
from podtruth.history.selectors import Json
from podtruth.kube.manifest.editing import key_in, merged
from podtruth.kube.manifest.reading import objects_in, read_objects
from podtruth.model.kinds import RECORDED
from podtruth.providers.local.programs import program
from podtruth.providers.terms import LackingError
from podtruth.scenario.kubectl.command import Command
from podtruth.scenario.kubectl.public import public_words
from podtruth.scenario.kubectl.writes import Writes
from podtruth.scenario.stage import MAX_HOLD_SECONDS, OwnCluster, Stage
from podtruth.text import one_line

# `get --watch` never ends by itself. A person would press Ctrl-C.
WATCH_SECONDS = 10


@dataclass
class Launch:
    """What to run, and then how that went."""

    words: list[str]  # none, if there is nothing to do
    input: bytes | None = None
    code: int = 0
    error: str = ""


class Kubectl:
    def __init__(self, stage: Stage) -> None:
        if not stage.terms.ours:
            raise LackingError("kubectl may change anything, so it needs a cluster of podtruth's")
        self._stage, self._program = stage, program("kubectl", Console(quiet=True))
        stage.recorder.include(*RECORDED)
        self._writes, self._direct = Writes(stage), stage.kubeconfig()
        stage.at_the_end.callback(self._writes.close)
        self._alias: str | None = None  # the namespace that the steps think they are in
        self.failure = ""  # of the last command, if it failed

    @property
    def environment(self) -> dict[str, str]:
        """Without the variables by which a client finds the cluster that podtruth runs in."""
        own = {k: v for k, v in os.environ.items() if not k.startswith("KUBERNETES_")}
        cache = str(Path(self._stage.cluster.state_dir, "kubectl"))
        return own | {"KUBECONFIG": self._writes.kubeconfig, "KUBECACHEDIR": cache, "KUBERC": "off"}

    def run(self, words: Sequence[str], folder: Path, given: str | None, *, check: bool) -> str:
        with self.step(words, folder, {"-": (given or "").encode()}) as launch:
            if not launch.words:
                return ""
            try:
                done = subprocess.run(
                    launch.words,
                    input=launch.input or (given or "").encode(),
                    capture_output=True,
                    cwd=folder,
                    env=self.environment,
                    timeout=MAX_HOLD_SECONDS,
                    check=False,
                )
            except subprocess.TimeoutExpired:
                launch.code = -1
                raise PodtruthError(f"kubectl did not end in {MAX_HOLD_SECONDS:.0f} s") from None
            launch.code, launch.error = done.returncode, done.stderr.decode(errors="replace")
        if refused := self._writes.refused:
            if self._stage.cluster.provider == "embedded":
                self._stage.ask_for(OwnCluster(proxied=False), "kubectl")
            raise LackingError(
                f"to {refused[0]} would disturb the others; mark the scenario `alone`"
            )
        if launch.code and check:
            raise PodtruthError(self.failure)
        return done.stdout.decode(errors="replace") + (launch.error if launch.code else "")

    @contextmanager
    def step(
        self, words: Sequence[str], folder: Path, piped: Mapping[str, bytes]
    ) -> Iterator[Launch]:
        """The caller runs it. `piped` has the contents of files that can be read only once."""
        stage, command = self._stage, self._kept_inside(Command.parse(words))
        stage.check_health()
        if command is None:
            yield Launch([])
            return
        if command.only_reads and not command.waits:
            if command.has("--watch") or command.has("--watch-only") or command.has("--follow"):
                command = command.adding("--request-timeout", f"{WATCH_SECONDS}s")
            files = command.values("--filename")
            if given := [piped[name] for name in files if name in piped]:
                command = command.without("--filename").adding("--filename", "-")
            yield (launch := self._launch(command, direct=True, given=b"\n---\n".join(given)))
            self._note_failure(f"kubectl {command.verb}", launch)
            return
        command, objects = self._with_objects(command, folder, piped)
        if objects == []:
            yield Launch([])
            return
        detail = self._detail(command, objects or [])
        subject = Subject("Namespace", stage.namespace)
        if not command.waits:
            stage.before_step("kubectl", subject)
        for raw in objects or ():
            stage.record(
                Request(stage.now(), "apply", Subject(key_in(raw), raw["metadata"]["name"]))
            )
        listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}, default=str)
        direct, began = command.waits or command.streams, stage.now()
        launch = self._launch(command, direct=direct, given=listed.encode() if objects else b"")
        self._writes.expected += 1
        try:
            yield launch
        finally:
            self._writes.expected -= 1
            wrote = [t for t in self._writes.times if t >= began and not direct]
            if wrote or not launch.code:  # a drain that times out has still cordoned and evicted
                detail |= {"failed": True} if launch.code else {}
                stage.record(Action(min(wrote, default=began), "kubectl", subject, detail))
        self._note_failure(shlex.join(["kubectl", *detail["args"]]), launch)

    def _launch(self, command: Command, *, direct: bool, given: bytes) -> Launch:
        kubeconfig = self._direct if direct else self._writes.kubeconfig
        words = [str(self._program), *command.adding("--kubeconfig", kubeconfig).spelled()]
        return Launch(words, given or None)

    def _note_failure(self, shown: str, launch: Launch) -> None:
        """An error may quote a whole manifest, after its first line or in braces."""
        lines = [line for line in launch.error.splitlines() if not line.startswith("Warning:")]
        said = "".join(lines[:1]).partition("{")[0]
        self.failure = f"`{one_line(shown, 200)}` failed: {one_line(said, 400)}" * bool(launch.code)

    def _detail(self, command: Command, objects: list[Json]) -> Json:
        left_out = self._stage.left_out
        words, missing = public_words(command, left_out)
        words = [part for w in words for part in (["-f", "-"] if w == "--filename=-" else [w])]
        detail: Json = {"args": words}
        for raw in objects:
            kept, paths = left_out.manifest(raw)
            detail.setdefault("objects", []).append(kept)
            missing += [f"{path} of {raw['kind']} {raw['metadata']['name']}" for path in paths]
        detail |= {"left_out": missing} if missing else {}
        return detail | ({"waits": True} if command.waits else {})

    def _kept_inside(self, command: Command) -> Command | None:
        """A report's steps have a namespace, and the scenario's stands for it. None: done."""
        verb, resource, *names = (*command.arguments, "", "")
        resource, _, name = resource.partition("/")
        if verb == "config" and resource in ("set-context", "use-context"):
            return None
        if verb in ("create", "delete") and resource in ("ns", "namespace", "namespaces"):
            if command.only_reads:
                return command
            self._stand_for(name or names[0])
            if verb == "delete":
                self._stage.record(Note(self._stage.now(), "the namespace was not deleted"))
            return None
        spaces = command.values("--namespace")
        if command.only_reads and any(space.startswith("kube-") for space in spaces):
            return command
        for space in spaces:
            self._stand_for(space)
        return command.without("--namespace")

    def _stand_for(self, namespace: str) -> None:
        if namespace in ("", "default", self._stage.namespace, self._alias):
            return
        if self._alias:
            raise UsageError(
                f"The steps use the namespaces {self._alias} and {namespace}, and a scenario has "
                "one. Put them all in the same."
            )
        self._alias = namespace

    def _with_objects(
        self, command: Command, folder: Path, piped: Mapping[str, bytes]
    ) -> tuple[Command, list[Json] | None]:
        """The objects of its files, which it then gets on standard input."""
        sources = [name for value in command.values("--filename") for name in value.split(",")]
        if not sources or any("://" in source for source in sources):
            return command, None
        objects = []
        for source in sources:
            if source in piped:
                documents = parse_documents(piped[source], "kubectl's input")
                found = [one for content, place in documents for one in objects_in(content, place)]
            else:
                found = read_objects(folder / source)
                self._stage.manifests[source] = folder / source
            if not found:
                raise UsageError(f"kubectl got no object in {source}. Check what it is given.")
            objects += [one.raw for one in found]
        for raw in objects:
            own = raw["kind"] == "Namespace"
            self._stand_for(str(raw["metadata"].get("name" if own else "namespace") or ""))
        inside = [_without_namespace(raw) for raw in objects if raw["kind"] != "Namespace"]
        return command.without("--filename", "--recursive").adding("--filename", "-"), inside


def _without_namespace(raw: Json) -> Json:
    """The reader of manifests names an object after its generateName, and kubectl must not."""
    generated = raw["metadata"]["name"] == str(raw["metadata"].get("generateName")).rstrip("-")
    if generated:
        suffix = os.urandom(3).hex()[:5]
        raw = merged(raw, {"metadata": {"name": raw["metadata"]["generateName"] + suffix}})
    return merged(raw, {"metadata": {"namespace": None}})
