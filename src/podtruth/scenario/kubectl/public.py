"""A kubectl command as a history keeps it. As for a manifest, that is an allow-list."""

import json
from typing import Any

from podtruth.documents import parse_documents
from podtruth.history.selectors import Json
from podtruth.kube.manifest.left_out import LeftOut
from podtruth.kube.manifest.scrub import numbers_in, scrubbed_patch
from podtruth.scenario.kubectl.command import Command, Word

_PUBLIC_FLAGS = """--all --cascade --cluster-ip --clusterip --container --containers --cpu-percent
    --current-replicas --delete-emptydir-data --disable-eviction --field-selector --for --force
    --from --grace-period --hard --image --image-pull-policy --labels --limits --max
    --max-unavailable --min --min-available --name --output --overwrite --pod-selector --port
    --protocol -r --replicas --requests --restart --revision --schedule --scopes --selector
    --server-side --subresource --target-port --tcp --timeout --to-revision --type --validate
    --value --wait --watch"""
_PAIRS = ("--env", "--from-literal", "--annotations")  # each is KEY=VALUE
# The resources whose patches the allow-list knows. One with another group is not among them.
_BUILT_IN = """cj cronjob controllerrevision ds daemonset deploy deployment ep endpoints
    endpointslice hpa horizontalpodautoscaler job limits limitrange no node pvc pdb po pod quota
    persistentvolumeclaim poddisruptionbudget resourcequota rs replicaset rc replicationcontroller
    svc service sts statefulset"""


def public_words(command: Command, left_out: LeftOut) -> tuple[list[str], list[str]]:
    """Its words without their private values, and the names of what was left out."""
    words, missing = list[Word](), list[str]()
    sets_values = command.verb == "annotate" or command.arguments[:2] == ["set", "env"]
    for word in command.words:
        flag, value = word
        if flag == "--":
            missing.append("the container's command")
            left_out.learn({"args": [value]})
        elif value is None or word == ("--filename", "-") or flag in _PUBLIC_FLAGS.split():
            words.append(word)
        elif flag == "--patch":
            patch, dropped = _patch(command, value, left_out)
            words.append(Word(flag, json.dumps(patch)))
            missing += dropped
        elif flag in _PAIRS or (not flag and sets_values and "=" in value):
            key, _, private = value.partition("=")
            if command.verb == "annotate" and private.lstrip("-").isdecimal() and len(private) < 6:
                words.append(word)
            else:
                words.append(Word(flag, f"{key}={left_out.stand_in(private)}"))
                missing.append(f"the value of {key}")
        elif flag or (command.verb == "cp" and value != "cp"):
            missing.append(flag or "the files")
            left_out.learn({"args": [] if flag in ("--filename", "--kustomize") else [value]})
        else:
            words.append(word)
    return Command(tuple(words)).spelled(), list(dict.fromkeys(missing))


def _patch(command: Command, text: str, left_out: LeftOut) -> tuple[Any, list[str]]:
    (patch,) = [content for content, _ in parse_documents(text, "kubectl's --patch")][:1] or [{}]
    resource, _, group = "".join(command.arguments[1:2]).partition("/")[0].lower().partition(".")
    known = not {resource, resource.removesuffix("s")}.isdisjoint(_BUILT_IN.split())
    known &= group.removeprefix("v1.") in ("", "apps", "batch", "policy")

    def kept_of(part: Json) -> Json:
        left_out.learn(part, all_private=not known)
        if known:
            return scrubbed_patch(part)
        return scrubbed_patch({"metadata": part.get("metadata") or {}}) | numbers_in(part)

    if isinstance(patch, dict):
        return left_out.compare(patch, kept_of(patch))
    operations, missing = [], []
    for one in patch if isinstance(patch, list) else ():
        path = str(one.get("path")) if isinstance(one, dict) else ""
        whole = _placed(path, one["value"]) if path and "value" in one else {}
        if path and not left_out.compare(whole, kept_of(whole))[1]:
            operations.append(
                {key: one[key] for key in ("op", "path", "from", "value") if key in one}
            )
        else:
            missing.append(path)
    return operations, missing


def _placed(path: str, value: Any) -> Json:
    """The object that has only this value, at the path of a JSON patch."""
    for step in reversed(path.split("/")[1:]):
        key = step.replace("~1", "/").replace("~0", "~")
        value = [value] if key.isdecimal() or key == "-" else {key: value}
    return value if isinstance(value, dict) else {"": value}
