"""The objects that a scenario applied, as YAML."""

from typing import Any

import yaml

from podtruth.history.records import Action
from podtruth.history.replay import Replay
from podtruth.kube.manifest.scrub import scrubbed
from podtruth.text import one_line


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.Node:
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)

    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_text)


def applied(action: Action) -> list[dict[str, Any]]:
    """Scrubbed again, since a stranger's history can hold anything."""
    manifests = action.detail.get("objects") or [action.detail.get("manifest")]
    if action.verb == "quota":
        metadata, spec = {"name": action.subject.name}, {"hard": action.detail.get("hard")}
        quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata, "spec": spec}
        manifests = [quota]
    if not isinstance(manifests, list):
        return []
    return [scrubbed(manifest) for manifest in manifests if isinstance(manifest, dict)]


def left_out(action: Action) -> tuple[str, ...]:
    """What the step had, and the history does not keep."""
    names = action.detail.get("left_out")
    return tuple(one_line(str(name), 200) for name in names) if isinstance(names, list) else ()


def as_yaml(manifest: dict[str, Any]) -> str:
    return yaml.dump(manifest, Dumper=_Dumper, sort_keys=False, width=200)


def render_manifests(replay: Replay) -> str:
    documents = []
    for action in replay.records(Action):
        if manifests := applied(action):
            notes = [f"# Applied at {action.t:.1f} s\n"]
            notes += [f"# Left out: {name}\n" for name in left_out(action)]
            documents.append("".join(notes) + "---\n".join(map(as_yaml, manifests)))
    return "---\n".join(documents)
