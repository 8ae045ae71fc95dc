"""The namespace that a scenario or the canary works in."""

from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_fixed

from podtruth.api.client import Api, ApiError
from podtruth.api.resources import path_of
from podtruth.clusters.ledger import Ledger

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
        Retrying(
            retry=retry_if_exception(lambda e: isinstance(e, ApiError) and e.status == 404),
            wait=wait_fixed(0.05),
            stop=stop_after_delay(30),
            reraise=True,
        )(self._api.get, path_of("ServiceAccount", self.name, "default"))

    def delete(self) -> None:
        if self._uid:
            self._api.delete(path_of("Namespace", name=self.name), self._uid)
