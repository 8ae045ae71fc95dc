"""A provisioner for the simulated nodes: every claim gets a volume that stores nothing."""

from podtruth.history.selectors import Json
from podtruth.kube.client import Api, ApiError, Listing
from podtruth.kube.resources import path_of
from podtruth.kube.watch import Watch
from podtruth.providers.simulated.workqueue import WorkQueue


class Provisioner:
    """Runs in threads of its own until the process ends."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._unbound: dict[str, Json] = {}
        self._queue = WorkQueue(self._provision, workers=1)

    def start(self) -> None:
        self._queue.start()
        path = path_of("PersistentVolumeClaim")
        Watch(self._api, path, on_list=self._on_claims, on_change=self._on_claim).start()

    def _on_claims(self, listing: Listing) -> None:
        for claim in listing.items:
            self._on_claim(claim, False)

    def _on_claim(self, claim: Json, gone: bool) -> None:
        if not gone and not claim["spec"].get("volumeName"):
            self._unbound[claim["metadata"]["uid"]] = claim
            self._queue.add(claim["metadata"]["uid"])

    def _provision(self, uid: str) -> None:
        if (claim := self._unbound.get(uid)) is None:
            return
        metadata, spec = claim["metadata"], claim["spec"]
        volume = {
            "claimRef": {key: metadata[key] for key in ("namespace", "name", "uid")},
            "capacity": spec["resources"]["requests"],
            "nfs": {"server": "simulated.invalid", "path": "/"},  # which needs no attaching
            **{k: spec[k] for k in ("accessModes", "storageClassName", "volumeMode") if k in spec},
        }
        if spec.get("volumeMode") == "Block":
            del volume["nfs"]
            volume["fc"] = {"wwids": [uid]}
        try:
            body = {"metadata": {"name": f"pvc-{uid}"}, "spec": volume}
            self._api.create(path_of("PersistentVolume"), body)
        except ApiError as error:
            if error.status != 409:
                raise
        self._unbound.pop(uid, None)
