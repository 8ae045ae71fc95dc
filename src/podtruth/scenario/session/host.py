"""What a run's parent process holds while scenarios run: the cluster, canary and results folder."""

import signal
import tempfile
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec.structs import replace
from rich.console import Console

from podtruth.endings import on_ending
from podtruth.errors import PodtruthError, UsageError
from podtruth.history.records import ClusterInfo
from podtruth.kube.client import Api
from podtruth.providers import controller_manager
from podtruth.providers.binaries.local_build import API_SERVER
from podtruth.providers.choice import provider_for
from podtruth.providers.embedded.programs import upgrade_path
from podtruth.providers.interface import Cluster, secrets_file
from podtruth.providers.ledger import Ledger
from podtruth.record.canary import Canaries
from podtruth.record.gates import learn_gates
from podtruth.record.pulse import canary_file
from podtruth.record.secrets import Secrets
from podtruth.report.folder import ResultsFolder
from podtruth.report.terminal import plain
from podtruth.report.wording import describe_cluster
from podtruth.scenario.session.settings import Briefing, Settings
from podtruth.text import one_line
from podtruth.transient import private_file, removed_after
from podtruth.versions import NEWEST_TESTED


class Host:
    def __init__(self, settings: Settings, console: Console) -> None:
        """Start everything, or raise and leave nothing."""
        self.settings, self.console = settings, console
        self.wants_logs = False
        self._stopped = threading.Event()
        self._provider = provider_for(settings.cluster, console)
        self._kept = False
        self.notes: tuple[str, ...] = ()
        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                stack.callback(on_ending(signal.default_int_handler))
            self.folder = stack.enter_context(ResultsFolder(settings.out))
            # The state of a kept or an existing cluster outlives a killed run, and this must not.
            pool = stack.enter_context(private_file(b""))
            stack.callback(self._release_cluster)
            cluster = self.cluster = self._start()
            secrets_file(Path(cluster.state_dir)).symlink_to(pool)
            api = stack.enter_context(Api(cluster.kubeconfig, cluster.context))
            gates = settings.cluster.feature_gates
            if cluster.provider == "existing":
                gates = learn_gates(api, cluster.version, gates)
            self.info = ClusterInfo(
                upgrade_to=self._fetch_upgrade(),
                provider=cluster.provider,
                version=cluster.version,
                nodes=cluster.nodes,
                flags=controller_manager.flags(cluster, api) if settings.terms.ours else (),
                feature_gates=gates,
                controller_version=cluster.controller_version,
                binaries=cluster.binaries,
                name=api.target.cluster,
                context=api.target.context,
                server=api.server,
            )
            canary = Canaries(api, Ledger(cluster.state_dir), settings.terms, canary_file(cluster))
            stack.callback(canary.stop, clean_up=settings.cluster.keep or cluster.lasting)
            canaries = () if settings.own_clusters else canary.start()
            self.folder.clear()
            self.briefing = Briefing(
                settings=settings,
                cluster=cluster,
                info=self.info,
                out=str(self.folder.path.resolve()),
                canaries=canaries,
            )
            stack.callback(self._stopped.set)
            self._stack = stack.pop_all()
        self._kept = settings.cluster.keep
        console.print(plain(describe_cluster(self.info), "bold"))
        threading.Thread(target=self._report_failure, name="cluster watch", daemon=True).start()

    def close(self) -> None:
        self._stack.close()

    def _fetch_upgrade(self) -> str:
        if not (wish := self.settings.upgrade_to):
            return ""
        return str(upgrade_path(self.cluster.version, wish, self.console)[-1][API_SERVER].version)

    def _start(self) -> Cluster:
        """A version that the user chose, by name or by its programs, is never swapped."""
        request = self.settings.cluster
        try:
            return self._provider.start()
        except PodtruthError as error:
            chosen = any((request.kubernetes, request.binaries, request.node_image))
            if chosen or isinstance(error, UsageError) or request.provider == "existing":
                raise
            self._provider.stop()
            tested = replace(request, kubernetes=str(NEWEST_TESTED))
            self._provider = provider_for(tested, self.console)
            try:
                cluster = self._provider.start()
            except PodtruthError:
                raise error from None  # so the version is not what is wrong
            cause = one_line(str(error).partition("\n")[0], 300)
        self.notes = (
            f"the newest Kubernetes could not be used, so this is {NEWEST_TESTED}, the newest "
            f"that podtruth was tested on ({cause})",
        )
        return cluster

    def _release_cluster(self) -> None:
        if self.wants_logs:
            with suppress(OSError, PodtruthError):  # a full disk must not keep the cluster running
                self._save_logs()
        if self._kept:
            secrets_file(Path(self.cluster.state_dir)).unlink(missing_ok=True)
        if self._kept and not self.cluster.failure():
            self.console.print(plain(self._provider.keep()))
        else:
            self._provider.stop()

    def _save_logs(self) -> None:
        """Components quote the objects that they fail on, so logs are redacted on their way out."""
        state_dir = Path(self.cluster.state_dir)
        secrets = Secrets.pooled(secrets_file(state_dir))
        scratch = Path(tempfile.mkdtemp(dir=state_dir))
        with removed_after(scratch):
            self._provider.save_logs(scratch)
            for log in filter(Path.is_file, scratch.rglob("*")):
                text = secrets.redact_log(log.read_text(errors="replace"))
                self.folder.write_log(str(log.relative_to(scratch)), text.encode())

    def _report_failure(self) -> None:
        while not self._stopped.wait(0.2):
            if failure := self.cluster.failure():
                self.console.print(plain(f"The cluster broke. {failure}", "red"))
                return
