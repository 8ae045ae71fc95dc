"""Deleting what a scenario created, by UID, and nothing else."""

from collections.abc import Mapping
from contextlib import suppress

from podtruth.errors import PodtruthError
from podtruth.history.marks import PIN
from podtruth.history.objects import Object
from podtruth.history.records import Action, Subject
from podtruth.history.replay import Replay
from podtruth.history.steps import FOREVER
from podtruth.kube.client import STRATEGIC, Api, ApiError
from podtruth.kube.resources import RESOURCES, path_of
from podtruth.scenario.applying import CLAIM_LABEL
from podtruth.waiting import wait_until

_CLAIM = "PersistentVolumeClaim"


def delete_created(api: Api, replay: Replay, created: Mapping[Subject, str]) -> None:
    """The garbage collector takes their dependents, except those that were orphaned."""
    namespace = replay.header.namespace
    for action in replay.records(Action):
        if action.verb == "pin":
            unpin = {"metadata": {"$deleteFromPrimitiveList/finalizers": [PIN]}}
            with suppress(ApiError):
                held = action.subject
                api.patch(path_of(held.kind, namespace, held.name), unpin, STRATEGIC)

    doomed = list(created)
    family = [replay.lives[subject.uid] for subject in doomed if subject.uid in replay.lives]
    for parent in family:  # grows as it goes, down to the pods
        born_to = [
            life
            for life in replay.dependents(parent, Object)
            if life.first.controller == parent.uid
        ]
        family += born_to
        orphans = (life for life in born_to if not life.last.owners)
        doomed += [Subject(life.first.kind, life.name, life.uid) for life in orphans]

    for subject in doomed:
        life = replay.lives.get(subject.uid)
        if (life is None or life.gone == FOREVER) and (
            subject in created or subject.kind in RESOURCES
        ):
            path = created.get(subject) or path_of(subject.kind, namespace, subject.name)
            api.delete(path, subject.uid, propagationPolicy="Background")


def delete_claims(api: Api, namespace: str, token: str) -> None:
    """The claims that the scenario's StatefulSets made, which outlive them."""
    for claim in api.list(path_of(_CLAIM, namespace), labelSelector=f"{CLAIM_LABEL}={token}").items:
        api.delete(path_of(_CLAIM, namespace, claim["metadata"]["name"]), claim["metadata"]["uid"])


def wait_until_empty(api: Api, namespace: str, seconds: float) -> None:
    """Where scenarios take turns in one namespace, wait for the last one's pods to go."""

    def occupant() -> str | None:
        items = api.get(path_of("Pod", namespace), limit="1")["items"]
        with suppress(ApiError):  # an account that may not list claims has made none
            items += api.get(path_of(_CLAIM, namespace), limit="1")["items"]
        return str(items[0]["metadata"]["name"]) if items else None

    if not wait_until(lambda: not occupant(), every=0.25, seconds=seconds) and (name := occupant()):
        raise PodtruthError(f"the namespace {namespace} is not empty: it holds {name}")
