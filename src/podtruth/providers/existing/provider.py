"""The existing provider: checks that the cluster may be used, and removes our objects after."""

from pathlib import Path

from rich.console import Console

from podtruth.errors import PodtruthError, UsageError
from podtruth.kube.client import Api, ApiError
from podtruth.kube.kubeconfig import named_kubeconfig
from podtruth.kube.resources import RESOURCES, path_of
from podtruth.model.kinds import WITH_PODS
from podtruth.providers.binaries.cache import cache_errors
from podtruth.providers.existing import connection, leftovers
from podtruth.providers.interface import Cluster, ClusterRequest
from podtruth.providers.state import StateDir
from podtruth.versions import Version, newest_matching

_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
# What a scenario's workload could adopt, mount, or lose its pods to.
_OCCUPANTS = ("Pod", *WITH_PODS, "PodDisruptionBudget", "PersistentVolumeClaim")


class ExistingProvider:
    def __init__(self, request: ClusterRequest, console: Console) -> None:
        self._request, self._console = request, console
        self._state: StateDir | None = None

    def start(self) -> Cluster:
        request = self._request
        kubeconfig, context = _target(request)
        with Api(kubeconfig, context) as api:
            connection.warn_if_insecure(api)
            version = connection.server_version(api)
            if request.kubernetes and not newest_matching(
                request.kubernetes, [Version.parse(version)]
            ):
                raise UsageError(
                    f"{context} runs Kubernetes {version}, not {request.kubernetes}. "
                    "Leave out --kubernetes, or give another --context."
                )
            try:
                if request.namespace is not None:
                    _check_empty(api, request.namespace)
                else:
                    _check_may_create_namespaces(api, context)
                nodes = connection.sort_of_nodes(api)
            except ApiError as error:
                raise PodtruthError(
                    f"{context} refused podtruth: {error}. Log in again, or use another account."
                ) from error
            with cache_errors():
                state = self._state = StateDir.create("existing")
                leftovers.remember(state, kubeconfig, context, api)
        return Cluster(
            provider="existing",
            version=version,
            nodes=nodes,
            kubeconfig=kubeconfig,
            context=context,
            state_dir=str(state.path),
            lasting=True,
        )

    def save_logs(self, directory: Path) -> None:
        """The control plane's logs hold other people's business, and are left alone."""

    def stop(self) -> None:
        if self._state:
            try:
                leftovers.remove(self._state)
            except PodtruthError as error:  # the verdicts stand
                self._console.print(str(error), markup=False, style="red")

    def keep(self) -> str:
        if self._state:
            self._state.update(kept=True)
        return (
            "The namespaces of scenarios with findings are still there. "
            "Remove them with:\n  podtruth clean --kept"
        )


def _target(request: ClusterRequest) -> tuple[str, str]:
    if not request.context:
        raise UsageError(
            "--provider existing creates and deletes workloads, so it never picks a cluster by "
            "itself. Name one with --context; `kubectl config get-contexts` lists them."
        )
    if not (kubeconfig := named_kubeconfig(request.kubeconfig)):
        raise UsageError(
            "--provider existing never writes through a kubeconfig that you did not name. "
            "Add --kubeconfig ~/.kube/config, or set KUBECONFIG."
        )
    if request.namespace is not None and request.keep:
        raise UsageError("With -n, each scenario must leave it empty. Leave out --keep.")
    return kubeconfig, request.context


def _check_may_create_namespaces(api: Api, context: str) -> None:
    attributes = {"verb": "create", "resource": RESOURCES["Namespace"].plural}
    if not api.create(_REVIEWS, {"spec": {"resourceAttributes": attributes}})["status"]["allowed"]:
        raise PodtruthError(
            f"The account of {context} may not create namespaces. Give it an empty one with -n."
        )


def _check_empty(api: Api, namespace: str) -> None:
    connection.check_namespace(api, namespace)
    for kind in _OCCUPANTS:
        try:
            items = api.get(path_of(kind, namespace), limit="1")["items"]
        except ApiError as error:
            if error.status not in (403, 404) or kind == "Pod":
                raise
            continue
        if items:
            raise UsageError(
                f"The namespace {namespace} is not empty: it holds the {kind} "
                f"{items[0]['metadata']['name']}. Give one with no workloads or claims; "
                "`podtruth clean` removes what a crashed run left."
            )
