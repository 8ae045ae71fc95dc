"""The providers, by name. Each is imported only when it is chosen."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from podtruth.errors import UsageError
from podtruth.providers.interface import ClusterRequest, Provider

if TYPE_CHECKING:
    from rich.console import Console

PROVIDERS = {
    "embedded": "podtruth.providers.embedded.provider:EmbeddedProvider",
    "kind": "podtruth.providers.kind.provider:KindProvider",
    "minikube": "podtruth.providers.minikube.provider:MinikubeProvider",
    "existing": "podtruth.providers.existing.provider:ExistingProvider",
}


def provider_for(request: ClusterRequest, console: "Console") -> Provider:
    if request.provider not in PROVIDERS:
        raise UsageError(
            f"There is no provider {request.provider[:40]!r}; choose from {', '.join(PROVIDERS)}."
        )
    provider: Provider = resolve_name(PROVIDERS[request.provider])(request, console)
    return provider
