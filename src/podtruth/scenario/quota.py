"""The one ResourceQuota of a scenario's namespace."""

from podtruth.check.case import Case
from podtruth.history.records import Subject
from podtruth.history.replay import Replay
from podtruth.history.selectors import Json
from podtruth.kube.client import ApiError
from podtruth.kube.manifest.editing import stock
from podtruth.kube.resources import path_of
from podtruth.model.kinds.resourcequota import IDLE_LIMIT, ResourceQuota
from podtruth.scenario.stage import Stage

NAME = "cap"


class Quota:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._subject: Subject | None = None
        self._limits: dict[str, str] = {}
        self._recounts = 0

    def set(self, limits: dict[str, str]) -> Json:
        self._limits = limits
        self._stage.act("quota", self._subject or Subject("ResourceQuota", NAME), hard=limits)
        raw = self._write(limits)
        subject = self._subject = self._stage.wrote(raw)

        def in_force() -> bool:
            return any(
                q.uid == subject.uid and q.enforced == q.hard and q.used.keys() >= q.hard.keys()
                for q in self._stage.recorder.current(ResourceQuota)
            )

        self._stage.wait(in_force, "the quota to be in force", subject)
        return raw

    def recount(self) -> None:
        """Have the quota's usage counted now, as Kubernetes does every five minutes.

        Admission charges for a create that then fails, such as a StatefulSet's second try at a
        pod that its cache lacks, and holds the place until that count. Any change of the limits
        brings the count forward, and wakes no workload's controller.
        """
        present = {quota.uid for quota in self._stage.recorder.current(ResourceQuota)}
        if self._subject and self._subject.uid in present:
            self._recounts += 1
            self._stage.act("recount", self._subject)
            self._write({IDLE_LIMIT: str(1000 + self._recounts)} | self._limits)

    def _write(self, limits: dict[str, str]) -> Json:
        stage, raw = self._stage, stock("quota.yaml")
        raw["metadata"]["name"], raw["spec"]["hard"] = NAME, limits
        if self._subject:
            path = path_of("ResourceQuota", stage.namespace, self._subject.name)
            try:
                return stage.api.request("PUT", path, raw)
            except ApiError as error:
                if error.status != 404:  # the scenario may have deleted it
                    raise
        return stage.create(raw)


def was_overrun(replay: Replay) -> bool:
    """Whether a pod was admitted that the limits of that moment had no room for."""
    case = Case(replay)
    for life in replay.of_kind(ResourceQuota):
        if not case.workload(life.uid):
            continue
        for name, field in case.fields(life).items():
            used = field.truth.steps
            for pod in case.pods(life):
                quota = life.state.before(pod.born)
                limit = quota.limits.get(name) if quota else None
                if limit is not None and used.at(pod.born).low > max(
                    limit, used.before(pod.born).low
                ):
                    return True
    return False
