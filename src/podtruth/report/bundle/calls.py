"""A recorded kubectl command, and whether repro.sh may repeat it.

The history may be a stranger's, and the script runs with its reader's credentials. So the verbs,
flags and resources are allow-lists, which keep a command within the script's own namespace. The
one exception is a change to a node that the script can undo.
"""

import re
from typing import NamedTuple

from podtruth.history.records import Action

_VERBS = "annotate apply autoscale create delete expose label patch replace run scale taint wait"
_VERBS += " cordon uncordon"
_SUBCOMMANDS = {
    "rollout": "pause restart resume status undo",
    "set": "env image resources selector serviceaccount",
}
_SHORT = {"-c": "--containers", "-e": "--env", "-f": "--filename", "-l": "--selector"}
_SHORT |= {"-n": "--namespace", "-o": "--output", "-p": "--patch", "-r": "--replicas"}
_SWITCHES = "--all --cascade --force --force-conflicts --ignore-not-found --now --overwrite"
_SWITCHES += " --record --save-config --server-side --validate --wait --watch"
_WITH_VALUES = """--annotations --cluster-ip --clusterip --container --containers --cpu-percent
    --current-replicas --env --field-selector --filename --for --from --from-literal --grace-period
    --hard --image --image-pull-policy --labels --limits --max --max-unavailable --min
    --min-available --name --namespace --output --patch --port --protocol --replicas --requests
    --restart --revision --schedule --scopes --selector --subresource --target-port --tcp --timeout
    --to-revision --type"""
_NAMESPACED = """all cj cm configmap controllerrevision cronjob daemonset deploy deployment ds
    endpoint endpointslice ep horizontalpodautoscaler hpa job limitrange limits pdb po pod
    poddisruptionbudget quota rc replicaset replicationcontroller resourcequota rs sa secret service
    serviceaccount statefulset sts svc"""
_GROUPS = ("", "apps", "autoscaling", "batch", "discovery.k8s.io", "policy")
_NODES, _NAMESPACES = ("no", "node", "nodes"), ("ns", "namespace", "namespaces")
_TAKE_PAIRS = ("annotate", "label", "set", "taint")


class Call(NamedTuple):
    words: list[str]  # each flag is one word, with its value
    verb: str
    resources: list[str]
    names: list[str]  # of the objects that it is about
    pairs: list[str]  # its labels, annotations or taints
    flags: dict[str, str]

    @property
    def on_nodes(self) -> bool:
        return any(resource in _NODES for resource in self.resources)

    def is_allowed(self, namespace: str) -> bool:
        """What it may do to a node is for nodes.py to say."""
        if self.verb in _SUBCOMMANDS:
            if "".join(self.words[1:2]) not in _SUBCOMMANDS[self.verb].split():
                return False
        elif self.verb not in _VERBS.split():
            return False
        if not self.flags.keys() <= {*_SWITCHES.split(), *_WITH_VALUES.split()}:
            return False
        if self.flags.get("--filename", "-") != "-" or "--namespace" in self.flags:
            return False
        if re.search("file", self.flags.get("--output", "")):
            return False
        if all(map(is_namespaced, self.resources)):
            return True
        if not self.names or self.flags.keys() & {"--all", "--selector", "--field-selector"}:
            return False
        if all(resource in _NAMESPACES for resource in self.resources):
            return self.names == [namespace] and self.verb in ("annotate", "label")
        return all(resource in _NODES for resource in self.resources)


def is_namespaced(resource: str) -> bool:
    name, _, group = resource.lower().partition(".")
    known = _NAMESPACED.split()
    return (name in known or name.removesuffix("s") in known) and group.removeprefix(
        "v1."
    ) in _GROUPS


def call_of(action: Action, namespace: str) -> Call:
    given = action.detail.get("args")
    rest = iter(map(str, given if isinstance(given, list) else ()))
    arguments, spelt, flags = list[str](), list[str](), dict[str, str]()
    for one in rest:
        if not one.startswith("-"):
            arguments.append(one)
            continue
        flag, equals, value = one.partition("=")
        flag = _SHORT.get(flag, flag)
        if not equals and flag in _WITH_VALUES.split():
            equals, value = "=", next(rest, "")
        if (flag, value) == ("--namespace", namespace):
            continue
        # A flag may come twice, and a harmless value must not hide the other.
        flags[f"{flag} again" if flag in flags and flag in ("--filename", "--output") else flag] = (
            value
        )
        spelt.append(f"{flag}{equals}{value}")
    verb = "".join(arguments[:1])
    targets = arguments[2:] if verb in _SUBCOMMANDS else arguments[1:]
    pairs = [t for t in targets[1:] if verb in _TAKE_PAIRS and re.search("[=:]|-$", t)]
    targets = [target for target in targets if target not in pairs]
    if verb in ("cordon", "uncordon", "run"):
        resources, names = ["pod" if verb == "run" else "node"], targets
    else:
        resources = [target.partition("/")[0] for target in targets if "/" in target]
        names = targets
        if targets and "/" not in targets[0]:
            resources, names = resources + targets[0].lower().split(","), targets[1:]
    names = [name.rpartition("/")[2] for name in names]
    return Call([*arguments, *spelt], verb, resources, names, pairs, flags)
