"""What the user asked of a run, and what its parent process tells the workers."""

import os
import secrets
from collections.abc import Callable
from datetime import UTC, datetime
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
from msgspec.structs import replace

from podtruth.check.baseline.comparison import compared
from podtruth.check.baseline.record import Baseline
from podtruth.check.known.own import read_known
from podtruth.check.known.search import bugs_named, issue_address
from podtruth.check.result import Results, ScenarioResult
from podtruth.errors import UsageError
from podtruth.history.records import DEFAULT_OPERATOR_START, ClusterInfo, Header
from podtruth.kube.manifest.pod_patch import patched, read_pod_patch
from podtruth.model.custom.definitions import read_kinds
from podtruth.model.custom.sources import offers
from podtruth.options import ONLY_FOR, dest, merged_gates
from podtruth.providers.faults.spec import FaultSpec, read_faults
from podtruth.providers.interface import Cluster, ClusterRequest
from podtruth.providers.terms import Terms
from podtruth.results.baseline import read_baseline
from podtruth.scenario.steering import steered_template
from podtruth.versions import check_upgrade

if TYPE_CHECKING:
    from podtruth.providers.faults.proxy import Proxy

DEFAULT_POLL = 0.1
# Scenarios side by side share each controller's request rate, and on real nodes the kubelets too.
WORKERS = {"embedded": 20, "kind": 5, "minikube": 5, "existing": 4}
# So many control planes of their own run at once. One at rest takes a fraction of a core.
SIDE_BY_SIDE = min((os.cpu_count() or 1) + 1, 8)


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    cluster: ClusterRequest
    terms: Terms
    out: str | None
    strict: bool
    budget: float
    poll: float | None  # None: as suits the scenario
    known: tuple[dict[str, Any], ...] = ()
    kinds: tuple[dict[str, Any], ...] = ()
    retries: int = 1
    bugs: tuple[str, ...] = ()  # the ids of those that --bug names
    issue: str = ""  # the address of the one that --issue names
    attach_operator_log: bool = False
    operator_start: float = DEFAULT_OPERATOR_START
    upgrade_to: str | None = None
    faults: tuple[FaultSpec, ...] = ()
    baseline: Baseline | None = None

    @classmethod
    def read(cls, option: Callable[[str], Any]) -> "Settings":
        """From the parsed options of either `podtruth run` or pytest."""
        provider = option("provider")
        for name, providers in ONLY_FOR.items():
            if option(dest(name)) is not None and provider not in providers:
                raise UsageError(
                    f"--{name} is for --provider {' or '.join(providers)}, and this run's is "
                    f"{provider}. Add that provider, or leave the option out."
                )
        ours = provider != "existing"
        pod_patch = read_pod_patch(option("pod_patch")) if option("pod_patch") else {}
        containers = patched(steered_template(), pod_patch)["spec"]["containers"]
        kinds = read_kinds(option("kinds") or ())
        offers(kinds)  # a package's mistake shows before anything starts
        start, upgrade_to = option("kubernetes"), option("upgrade_to")
        if upgrade_to:
            start = _upgrade_from(start, upgrade_to, option("binaries"))
        if option("baseline") and option("strict"):
            raise UsageError(
                "--strict fails on every known bug, and --baseline only on new ones. Give one."
            )
        return cls(
            baseline=read_baseline(option("baseline")) if option("baseline") else None,
            kinds=kinds,
            bugs=tuple(bug.id for text in option("bug") or () for bug in bugs_named(text)),
            issue="" if option("issue") is None else issue_address(option("issue"), "--issue"),
            attach_operator_log=option("attach_operator_log"),
            operator_start=option("operator_start"),
            upgrade_to=upgrade_to,
            faults=() if option("faults") is None else tuple(read_faults(option("faults"))),
            cluster=ClusterRequest(
                provider=provider,
                kubernetes=start,
                nodes=option("nodes"),
                keep=option("keep"),
                feature_gates=merged_gates(option("feature_gates")),
                binaries=option("binaries"),
                node_image=option("node_image"),
                images=tuple(str(c["image"]) for c in containers if c.get("image")),
                minikube_driver=option("minikube_driver"),
                minikube_args=tuple(option("minikube_arg") or ()),
                kubeconfig=option("kubeconfig"),
                context=option("context"),
                namespace=option("namespace"),
            ),
            terms=Terms(
                ours=ours,
                namespace=option("namespace"),
                daemon_sets=ours or option("daemonsets"),
                pod_patch=pod_patch,
                manifest=tuple(option("manifest") or ()),
                operator=option("operator"),
            ),
            known=read_known(option("known") or ()),
            out=option("out"),
            strict=option("strict"),
            budget=option("budget"),
            retries=option("retries"),
            poll=option("poll") if ours else option("poll") or 0,
        )

    @property
    def own_clusters(self) -> bool:
        """Whether every scenario gets a control plane to itself."""
        return bool(self.upgrade_to or self.faults)

    @property
    def workers(self) -> int:
        return SIDE_BY_SIDE if self.own_clusters else WORKERS[self.cluster.provider]


def _upgrade_from(start: str | None, target: str, binaries: str | None) -> str:
    if binaries is not None:
        raise UsageError("--upgrade-to goes from one release to another. Leave --binaries out.")
    check_upgrade(start or "latest", target)
    if start:
        return start
    if target == "latest":
        raise UsageError("Name the release to upgrade from, as in --kubernetes 1.33.")
    major, minor, *_ = map(int, target.split("."))
    return f"{major}.{max(minor - 1, 0)}"


class Briefing(msgspec.Struct, frozen=True, kw_only=True):
    settings: Settings
    cluster: Cluster
    info: ClusterInfo
    out: str
    canaries: tuple[str, ...]

    def is_red(self, result: ScenarioResult) -> bool:
        """Whether it makes the run fail, for whoever has to say so before the run is over."""
        results = Results(cluster=self.info, strict=self.settings.strict, scenarios=(result,))
        baseline = self.settings.baseline
        return (compared(results, baseline) if baseline else results).is_red(result)

    def header(self, scenario: str, *, cell: bool = False, issue: str = "", **more: Any) -> Header:
        """Of a history that begins now, in a namespace of its own unless the user named one.

        Polling only tells whether a test that polls would have seen a finding. A cell has many
        kinds to poll, and is not worth that load on the API server.
        """
        usual = 0 if cell else DEFAULT_POLL
        return Header(
            podtruth=version("podtruth"),
            scenario=scenario,
            cluster=replace(self.info, server=""),
            namespace=self.settings.terms.namespace or f"podtruth-{secrets.token_hex(4)}",
            started=datetime.now(UTC).isoformat(timespec="milliseconds"),
            budget=self.settings.budget,
            poll=usual if self.settings.poll is None else self.settings.poll,
            canaries=self.canaries,
            known=self.settings.known,
            kinds=self.settings.kinds,
            issue=self.settings.issue or issue,
            local_build=self.settings.cluster.binaries is not None,
            attach_operator_log=self.settings.attach_operator_log,
            operator_start=self.settings.operator_start,
            **more,
        )


class Site(NamedTuple):
    """Where a scenario runs."""

    briefing: Briefing
    own: bool = False
    proxy: "Proxy | None" = None  # in front of the controller manager
