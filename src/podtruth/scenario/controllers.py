"""The controller manager, as a scenario meets it: restarting it, and noticing that it crashed."""

from collections.abc import Iterator
from contextlib import contextmanager

from podtruth.errors import UsageError
from podtruth.history.records import COLLECTOR, CONTROLLER_MANAGER, Wait
from podtruth.providers import restarts
from podtruth.providers.terms import LackingError
from podtruth.record.pulse import answered_since
from podtruth.scenario.stage import Stage


def restart_controllers(stage: Stage) -> None:
    _must_be_ours(stage, "restart")
    earlier = len(restarts.restarts(stage.cluster))
    stage.act("restart", CONTROLLER_MANAGER)
    restarts.restart(stage.cluster, restarts.Order())
    # The collector first has to list every kind, and no status waits for it.
    workloads = set(stage.header.canaries) - {COLLECTOR}
    stage.wait(
        lambda: _are_back(stage, earlier, workloads),
        "the controllers to be back",
        CONTROLLER_MANAGER,
    )


@contextmanager
def controllers_paused(stage: Stage) -> Iterator[None]:
    _must_be_ours(stage, "pause")
    manager, since = restarts.manager(stage.cluster), stage.now()
    stage.act("pause", CONTROLLER_MANAGER)
    manager.suspend()
    try:
        yield
    finally:
        manager.resume()
        stage.record(Wait(stage.now(), since, "the pause to end", subject=CONTROLLER_MANAGER))


def _must_be_ours(stage: Stage, verb: str) -> None:
    if stage.cluster.provider != "embedded":
        raise LackingError(f"only the embedded provider can {verb} the controller manager")
    if not stage.alone:
        raise UsageError(f"To {verb} the controllers, mark the scenario @pytest.mark.alone.")


def settled(stage: Stage) -> bool:
    """Whether every controller has answered since this scenario's last restart, if it saw one."""
    earlier = stage.earlier_restarts
    undisturbed = len(restarts.restarts(stage.cluster)) == earlier
    return undisturbed or _are_back(stage, earlier, set(stage.header.canaries))


def _are_back(stage: Stage, earlier: int, controllers: set[str]) -> bool:
    since = restarts.restarts(stage.cluster)[earlier:]
    return bool(since) and controllers <= answered_since(stage.cluster, since[-1].t)
