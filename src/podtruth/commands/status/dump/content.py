"""The objects of a dump, and what it tells of how they were listed."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

from podtruth.commands.status.dump.files import File, Files
from podtruth.commands.status.dump.transcript import MAX_OBJECTS, ErrorLine, Transcript, over_limit
from podtruth.errors import UsageError
from podtruth.history.selectors import dig
from podtruth.kube.manifest.reading import Found, objects_in
from podtruth.kube.resources import RESOURCES
from podtruth.model.kinds import RECORDED
from podtruth.versions import Version

_BY_PLURAL = {resource.plural: kind for kind, resource in RESOURCES.items()}
_RESOURCE = re.compile(
    r'cannot list resource "(\w+)"|\(get (\w+)|: (\w+)(?:\.[\w.]+)? is forbidden'
)
_NAMESPACE = re.compile(r'in the namespace "([^"]+)"')


class Unlisted(NamedTuple):
    """What an error line says that kubectl could not list."""

    kind: str  # empty if it does not say
    namespace: str  # empty for all
    line: ErrorLine


class Content:
    def __init__(self, sources: list[str]) -> None:
        self.objects: list[Found] = []
        self.version: str | None = None  # from `kubectl version`
        self.unlisted: list[Unlisted] = []
        self.passed_over: list[str] = []  # the places, in a folder or archive, of other things
        # The namespaces of each kind's items, by how they came. The API server's own list, such
        # as a PodList, is whole even if it is empty. kubectl's List may be a selection.
        self.whole: dict[str, set[str]] = defaultdict(set)
        self.listed: dict[str, set[str]] = defaultdict(set)
        self.nodes_with_pods = False  # one List holds both, so nobody picked its Nodes by name
        files = Files()
        for source in dict.fromkeys(sources):
            if not sum(map(self._read, files.of(source))):
                raise self._nothing("standard input" if source == "-" else source)
        if not self.objects:
            raise self._nothing(" and ".join(sources))

    def _nothing(self, name: str) -> UsageError:
        if self.unlisted and not self.objects:
            text, place = self.unlisted[0].line
            return UsageError(
                f"{place}: kubectl gave no objects, but: {text}. Take the dump again."
            )
        return UsageError(
            f"{name} holds no objects. Give the output of "
            "`kubectl get all,controllerrevisions,quota,events,nodes -o yaml`."
        )

    def _read(self, file: File) -> int:
        """Returns how many things it told."""
        transcript, documents = Transcript(file), 0
        for content, place in transcript.documents():
            if file.named or _is_from_the_api(content):
                self._add(content, place)
                documents += 1
            else:
                self.passed_over.append(place)
        self.version = transcript.version or self.version
        self.unlisted += map(_unlisted, transcript.errors)
        return documents + bool(transcript.version) + len(transcript.errors)

    def _add(self, content: Any, place: str) -> None:
        is_list = isinstance(content, dict) and "items" in content
        if isinstance(content, dict) and content.keys() & {"clientVersion", "serverVersion"}:
            if told := dig(content, "serverVersion", "gitVersion"):
                self.version = str(Version.parse(str(told)))
            if "kind" not in content:
                return
        if is_list and "kind" not in content:
            raise UsageError(
                f"{place}: this list lacks its last lines, with `kind: List`, so it seems to be "
                "cut short. Give the dump as kubectl printed it."
            )
        homes: dict[str, set[str]] = defaultdict(set)
        for one in objects_in(content, place):
            self.objects.append(one)
            homes[one.raw["kind"]].add(str(one.raw["metadata"].get("namespace", "")))
            if len(self.objects) > MAX_OBJECTS:
                raise over_limit(place, MAX_OBJECTS, "objects")
        if is_list and (kind := str(content["kind"]).removesuffix("List")):
            self.whole[kind] |= homes.get(kind, set())
        if is_list or isinstance(content, list):
            self.nodes_with_pods |= homes.keys() >= {"Node", "Pod"}
            for kind, namespaces in homes.items():
                self.listed[kind] |= namespaces


def _is_from_the_api(content: Any) -> bool:
    """A support bundle also holds settings, metrics and the like."""
    if isinstance(content, list):
        return any(map(_is_from_the_api, content))
    if not isinstance(content, dict):
        return False
    if "serverVersion" in content or str(content.get("kind")) in RECORDED:
        return "auditID" not in content  # an audit log's entry is an Event, too
    metadata = content.get("metadata")
    named = isinstance(metadata, dict) and "name" in metadata
    return "apiVersion" in content and (named or "items" in content)


def _unlisted(line: ErrorLine) -> Unlisted:
    resource, namespace = _RESOURCE.search(line.text), _NAMESPACE.search(line.text)
    plural = next(filter(None, resource.groups())) if resource else ""
    return Unlisted(_BY_PLURAL.get(plural, plural), namespace[1] if namespace else "", line)
