"""One scenario from start to verdict: set up, hold, drain, write `end`, judge, clean up."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from podtruth.check.finding import Finding
from podtruth.errors import PodtruthError
from podtruth.history.file import HistoryWriter
from podtruth.history.records import Abort, Header, History
from podtruth.history.replay import Replay
from podtruth.kube.client import Api, ApiError
from podtruth.providers import audit, controller_manager
from podtruth.providers.interface import Cluster, secrets_file
from podtruth.providers.namespaces import Namespace
from podtruth.providers.terms import Terms
from podtruth.record.audit import Auditor
from podtruth.record.pulse import Pulse
from podtruth.record.recorder import Recorder
from podtruth.record.secrets import Secrets
from podtruth.report.folder import FIRST_ERROR
from podtruth.scenario.claims import Claim
from podtruth.scenario.cleanup import delete_claims, delete_created, wait_until_empty
from podtruth.scenario.controllers import settled
from podtruth.scenario.faults import Faults
from podtruth.scenario.sources import OwnTest, keep_sources
from podtruth.scenario.stage import Halt, OwnCluster, Stage
from podtruth.scenario.verbs import Scenario
from podtruth.scenario.waking import wake
from podtruth.text import one_line
from podtruth.waiting import wait_until

# For an operator to take its finalizers off what the scenario has deleted.
FINALIZE_SECONDS = 5.0


class Recording:
    def __init__(
        self, cluster: Cluster, terms: Terms, header: Header, history: Path, folder: Path
    ) -> None:
        self._api = Api(cluster.kubeconfig, cluster.context)
        self.secrets = Secrets(secrets_file(Path(cluster.state_dir)))
        header = replace(header, audited=audit.is_kept(Path(cluster.state_dir)))
        self._recorder = Recorder(self._api, HistoryWriter(history, header), self.secrets)
        self._stage = Stage(cluster, terms, self._api, self._recorder)
        self._namespace = Namespace(self._api, self._stage.ledger, header.namespace)
        self._claims: list[Claim] = []
        self._pulse: Pulse | None = None
        self._auditor: Auditor | None = None
        self._recording = False
        self.faults = Faults(self._stage)
        self.scenario = Scenario(self._stage, folder, self._claims, self.faults)

    def start(self, *, alone: bool) -> None:
        self._stage.alone = alone
        self._stage.check_health()
        self._pulse = Pulse(self._recorder, self._stage.cluster)
        if self._stage.header.audited:
            self._auditor = Auditor(self._recorder, self._api, Path(self._stage.cluster.state_dir))
        if self._stage.terms.namespace:
            wait_until_empty(self._api, self._namespace.name, self._stage.steering.patience)
        else:
            self._namespace.create()
        self._recorder.start()
        self._recording = True

    @property
    def wanted(self) -> OwnCluster | None:
        """The control plane that a verb asked for, if the scenario does not have it."""
        return self._stage.wanted

    def abort(self, cause: Literal["assertion", "skip", "error", "mistake"], reason: str) -> None:
        self._stage.record(Abort(self._stage.now(), cause, one_line(self.secrets.redact(reason))))

    def controller_log(self, findings: Iterable[Finding]) -> str:
        """What the controller manager logged about the namespace, or the accused objects in it."""
        stage, names = self._stage, {finding.name for finding in findings}
        if not (stage.terms.ours and names):
            return ""
        log, now = controller_manager.log(stage.cluster, self._api), time.time()
        lines = controller_manager.lines_about(log, stage.namespace, names, now - stage.now(), now)
        return self.secrets.redact_log(lines)

    def operator_log(self) -> bytes:
        """It begins with the first error, for the terminal, less what is known to be private."""
        operators, lead = self._stage.operators, ""
        if errors := [line for operator in operators for line in operator.errors()]:
            secrets = Secrets()
            secrets.learn({"args": [v for v in os.environ.values() if not v.startswith("/")]})
            error = secrets.redact(self.secrets.redact_log(errors[0]))
            lead = f"{FIRST_ERROR}{one_line(error, 300)}\n"
        return lead.encode() + b"".join(operator.output() for operator in operators)

    def finish(self, *, completed: bool, own: OwnTest | None = None) -> History:
        """`completed` is whether the scenario's body ran to its end."""
        end = None
        try:
            if self._recording:
                with suppress(Halt):
                    self._stage.settle()
                    if self._stage.own_cluster:
                        self.faults.finish(completed=completed)
                        self._stage.settle()
                    if completed:
                        wake(self._stage)
                        self._stage.settle(at_least=0)
                end = self._recorder.drain()
                if self._auditor:
                    self._auditor.drain(end)
                if self._stage.crashed_at is not None:
                    end = self._stage.crashed_at  # after that there was no controller to judge
                self._evaluate_claims(end, completed)
                keep_sources(self._stage, own, end)
        except PodtruthError as error:
            self.abort("error", str(error))
        self._stop(end)
        return self._recorder.writer.history

    def clean_up(self, *, objects: bool, namespace: bool) -> None:
        try:
            self.faults.finish(completed=False)
            self._stop(None)
            self._api.webhook_seconds = 0
            self._remove(objects, namespace)
        finally:
            for operator in self._stage.operators:
                operator.end()
            self._stage.at_the_end.close()
            self.faults.close()
            self._api.close()

    def _remove(self, objects: bool, namespace: bool) -> None:
        if not self._stage.cluster.failure():
            with suppress(ApiError):  # the verdict stands; what is left goes with the cluster
                if objects or self._stage.crashed_at is not None:  # or it would crash again
                    delete_created(self._api, self._stage.replay(), self._stage.created)
                    self._release()
                if self._stage.terms.namespace:
                    delete_claims(self._api, self._namespace.name, self._stage.token)
                if namespace:
                    self._namespace.delete()
            # So that the next scenario does not begin without its controllers.
            wait_until(lambda: settled(self._stage), every=0.2, seconds=60)

    def _release(self) -> None:
        """Give the operators a moment with the resources that were deleted."""
        paths = [path for subject, path in self._stage.created.items() if "." in subject.kind]
        if any(not operator.failure() for operator in self._stage.operators):
            wait_until(
                lambda: not any(map(self._api.find, paths)), every=0.2, seconds=FINALIZE_SECONDS
            )

    def _evaluate_claims(self, end: float, completed: bool) -> None:
        replay = Replay(self._recorder.writer.snapshot(), end)
        for claim in self._claims:
            if claim.sort == "sometime" and not completed:
                continue  # the steps that would have made it true never ran
            try:
                self._stage.record(claim.evaluate(replay))
            except Exception as error:
                self.abort("error", f'"{claim.what}" raised {type(error).__name__}: {error}')

    def _stop(self, end: float | None) -> None:
        if self._pulse:
            self._pulse.stop()
        if self._auditor:
            self._auditor.stop()
        self._recorder.stop(end)
