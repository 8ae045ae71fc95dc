"""The namespace that a scenario or the canary works in."""

from podtruth.errors import PodtruthError
from podtruth.kube.client import Api
from podtruth.kube.resources import path_of
from podtruth.providers.ledger import Ledger
from podtruth.waiting import wait_until

MANAGED_BY = {"app.kubernetes.io/managed-by": "podtruth"}


class Namespace:
    """One that podtruth makes and labels. Until `create` has succeeded, `delete` does nothing."""

    def __init__(self, api: Api, ledger: Ledger, name: str) -> None:
        self._api, self._ledger, self.name = api, ledger, name
        self._uid: str | None = None

    def create(self) -> None:
        labels = MANAGED_BY | {"pod-security.kubernetes.io/warn": "restricted"}
        body = {"metadata": {"name": self.name, "labels": labels}}
        self._uid = self._ledger.create(self._api, path_of("Namespace"), body)["metadata"]["uid"]
        # Admission refuses pods until the default ServiceAccount exists.
        account = path_of("ServiceAccount", self.name, "default")
        if not wait_until(lambda: self._api.find(account), every=0.05, seconds=30):
            raise PodtruthError(f"the namespace {self.name} got no default ServiceAccount in 30 s")

    def delete(self) -> None:
        if self._uid:
            self._api.delete(path_of("Namespace", name=self.name), self._uid)
