"""Where a kind lives that podtruth does not know, such as a custom resource."""

from tenacity import Retrying, retry_if_not_result, stop_after_delay, wait_fixed

from podtruth.api.client import Api, ApiError
from podtruth.api.resources import RESOURCES, Resource
from podtruth.errors import UsageError

# A definition that was applied a moment ago takes a little while to be served.
PATIENCE_SECONDS = 10


def resource_of(api: Api, api_version: str, kind: str) -> Resource:
    if (known := RESOURCES.get(kind)) and known.api_version == api_version:
        return known

    def look() -> Resource | None:
        try:
            served = api.get(f"/{'apis' if '/' in api_version else 'api'}/{api_version}")
        except ApiError as error:
            if error.status != 404:
                raise
            return None
        for entry in served["resources"]:
            if entry["kind"] == kind and "/" not in entry["name"]:
                return Resource(api_version, entry["name"], entry["namespaced"])
        return None

    found: Resource | None = Retrying(
        retry=retry_if_not_result(bool),
        wait=wait_fixed(0.2),
        stop=stop_after_delay(PATIENCE_SECONDS),
        retry_error_callback=lambda _: None,
    )(look)
    if found is None:
        raise UsageError(f"The cluster has no {kind} in {api_version}. Apply its definition first.")
    return found
