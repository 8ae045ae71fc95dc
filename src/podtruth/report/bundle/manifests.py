"""The objects that a scenario applied, as YAML."""

from typing import Any

import yaml

from podtruth.history.records import Action
from podtruth.history.replay import Replay
from podtruth.kube.manifest.scrub import scrubbed


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.Node:
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)

    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_text)


def applied(action: Action) -> dict[str, Any] | None:
    """Scrubbed again, since a stranger's history can hold anything."""
    manifest = action.detail.get("manifest")
    if action.verb == "quota":
        metadata, spec = {"name": action.subject.name}, {"hard": action.detail.get("hard")}
        manifest = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata, "spec": spec}
    return scrubbed(manifest) if isinstance(manifest, dict) else None


def as_yaml(manifest: dict[str, Any]) -> str:
    return yaml.dump(manifest, Dumper=_Dumper, sort_keys=False, width=200)


def render_manifests(replay: Replay) -> str:
    documents = [
        f"# Applied at {action.t:.1f} s\n{as_yaml(manifest)}"
        for action in replay.records(Action)
        if (manifest := applied(action))
    ]
    return "---\n".join(documents)
