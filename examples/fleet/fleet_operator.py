"""A small operator on kopf that keeps a Fleet's pods. It knows nothing of podtruth.

Usage: python fleet_operator.py NAMESPACE [BUG]
"""

import argparse
import threading
import time

import kopf
import urllib3
from kubernetes import client, config

FLEETS = ("example.com", "v1", "fleets")
LABEL = "example.com/fleet"
BUGS = {
    "frozen-status": "a create that is refused ends the sync before the status is written",
    "copied-count": "status.replicas is copied from the spec",
    "keeps-image": "a change of the image replaces no pod",
    "missed-wake-up": "a pod's change of readiness wakes nothing",
    # Each of these shows only under one fault.
    "early-note": "kill: it notes a generation as done, and makes its pods only afterwards",
    "drops-late-work": "pause: a sync that has taken too long gives up, and its queue with it",
    "trusts-cache": "stale: a pod that its watch has not shown within 5 s is deleted as lost",
    "no-retry": "refuse: a sync that the server refuses is not tried again",
    "ignores-conflict": "conflict: a status that met a conflict is remembered as written",
    "blind-retry": "lose: a create that got no answer is made again, and never counted",
    "stops-after-outage": "restart-api: a Fleet that is listed again is dropped as a duplicate",
}

parser = argparse.ArgumentParser(epilog="; ".join(f"{bug}: {text}" for bug, text in BUGS.items()))
parser.add_argument("namespace")
parser.add_argument("bug", nargs="?", choices=BUGS)
options = parser.parse_args()
config.load_kube_config()
core, custom, one_at_a_time = client.CoreV1Api(), client.CustomObjectsApi(), threading.Lock()
remembered, heard_of, uncounted, halted = {}, set(), set(), threading.Event()


def pods_of(fleet):
    found = core.list_namespaced_pod(options.namespace, label_selector=LABEL).items
    uid = fleet["metadata"]["uid"]
    return [
        pod
        for pod in found
        if any(owner.uid == uid for owner in pod.metadata.owner_references or ())
        and not pod.metadata.deletion_timestamp
        and pod.metadata.name not in uncounted
    ]


def is_ready(pod):
    return any((c.type, c.status) == ("Ready", "True") for c in pod.status.conditions or ())


def add_pod(fleet):
    name = fleet["metadata"]["name"]
    pod = {
        "metadata": {"name": f"{name}-{time.time_ns():x}", "labels": {LABEL: name}},
        "spec": {"containers": [{"name": "main", "image": fleet["spec"]["image"]}]},
    }
    kopf.append_owner_reference(pod, owner=kopf.Body(fleet))
    try:
        core.create_namespaced_pod(options.namespace, pod)
    except urllib3.exceptions.HTTPError:
        if options.bug == "blind-retry":
            uncounted.add(pod["metadata"]["name"])
        raise
    if options.bug == "trusts-cache":
        threading.Timer(5, give_up_on, [fleet, pod["metadata"]["name"]]).start()


def give_up_on(fleet, name):
    if name not in heard_of:
        for pod in pods_of(fleet):
            core.delete_namespaced_pod(pod.metadata.name, options.namespace)


def keep_pods(fleet, place):
    """Return whether the Fleet has all the pods that it wants."""
    generation, notes = str(fleet["metadata"]["generation"]), fleet["metadata"].get("annotations")
    if options.bug == "early-note" and (notes or {}).get(LABEL) != generation:
        custom.patch_namespaced_custom_object(
            *place, {"metadata": {"annotations": {LABEL: generation}}}
        )
        remembered["begun"] = generation
    elif options.bug == "early-note" and remembered.get("begun") != generation:
        return True
    wanted, pods = fleet["spec"]["replicas"], pods_of(fleet)
    running = [pod for pod in pods if pod.status.phase not in ("Succeeded", "Failed")]
    if options.bug != "keeps-image":
        running = [p for p in running if p.spec.containers[0].image == fleet["spec"]["image"]]
    for pod in pods:
        if pod not in running[:wanted]:
            core.delete_namespaced_pod(pod.metadata.name, options.namespace)
    try:
        for _ in range(wanted - len(running)):
            add_pod(fleet)
    except client.exceptions.ForbiddenException as refusal:
        print(f"{fleet['metadata']['name']}: a pod was refused: {refusal.reason}")
        return False
    return True


def reconcile(name):
    """Return whether there is no more to do."""
    place = (*FLEETS[:2], options.namespace, FLEETS[2], name)
    fleet = custom.get_namespaced_custom_object(*place)
    if "deletionTimestamp" in fleet["metadata"]:
        return True
    if not (whole := keep_pods(fleet, place)) and options.bug == "frozen-status":
        return True

    pods = pods_of(fleet)
    status = {
        "replicas": fleet["spec"]["replicas"] if options.bug == "copied-count" else len(pods),
        "readyReplicas": sum(map(is_ready, pods)),
        "observedGeneration": fleet["metadata"]["generation"],
    }
    if status not in (fleet.get("status"), remembered.get(name)):
        try:
            custom.patch_namespaced_custom_object_status(*place, {"status": status})
        except client.exceptions.ConflictException:
            if options.bug != "ignores-conflict":
                raise
            remembered[name] = status
    return whole


def sync(name):
    with one_at_a_time:
        began = time.monotonic()
        try:
            done = halted.is_set() or reconcile(name)
        except client.ApiException as error:
            done = options.bug == "no-retry" or (
                error.status == 404 and "fleets" in str(error.body)
            )
        except urllib3.exceptions.HTTPError:
            done = False
        if options.bug == "drops-late-work" and time.monotonic() - began > 4:
            halted.set()
    if not done:
        threading.Timer(0.5, sync, [name]).start()


@kopf.on.event(*FLEETS)
def fleet_changed(type, name, **_):
    if options.bug == "stops-after-outage" and type is None and name in heard_of:
        halted.set()
    heard_of.add(name)
    sync(name)


@kopf.on.event("pods", labels={LABEL: kopf.PRESENT})
def pod_changed(type, name, labels, **_):
    heard_of.add(name)
    if options.bug != "missed-wake-up" or type != "MODIFIED":
        sync(labels[LABEL])


@kopf.on.startup()
def configure(settings, **_):
    settings.posting.enabled = False


kopf.configure(verbose=False)
kopf.run(namespaces=[options.namespace], standalone=True)
