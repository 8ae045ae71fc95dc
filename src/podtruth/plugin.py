"""The pytest plugin: options, markers and the fixtures `scenario` and `cluster`.

Every pytest run on the machine loads this, so it imports the rest of podtruth only once a
collected test needs a cluster.
"""

from __future__ import annotations

import os
import tempfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from podtruth.errors import UsageError
from podtruth.options import OPTIONS, dest
from podtruth.scenario.session import choice
from podtruth.scenario.session.fixtures import uses
from podtruth.scenario.session.rendezvous import Rendezvous

if TYPE_CHECKING:
    from podtruth.providers.interface import Cluster
    from podtruth.scenario.verbs import Scenario

_RENDEZVOUS = pytest.StashKey[Rendezvous]()

_MARKERS = (
    "alone: podtruth runs no other scenario beside this one",
    "core: one of podtruth's five core behaviours",
    "extra_rules(*names): also judge the scenario by these opt-in podtruth rules",
    "faults(*faults): run the scenario once under each of these, as --faults does",
    "issue(number_or_url): podtruth writes issue.md as a comment for this issue",
    "own_cluster(faults=True): start on a control plane of its own, for fault() or upgrade()",
    "min_kubernetes(version, feature): skip the scenario on older clusters, naming the feature",
    "needs_feature(*gates): skip the scenario unless these feature gates are on",
    "takes(seconds, pods): for a long or a large scenario, which --shard and --dry-run go by",
    "reproduces(*ids): warn if these known bugs do not show on a version that has them",
)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("podtruth")
    for name, option in OPTIONS.items():
        group.addoption(f"--podtruth-{name}", dest=f"podtruth_{dest(name)}", **option)


def pytest_configure(config: pytest.Config) -> None:
    for marker in _MARKERS:
        config.addinivalue_line("markers", marker)
    if path := getattr(config, "workerinput", {}).get("podtruth"):
        config.stash[_RENDEZVOUS] = Rendezvous(path)
    if config.option.podtruth_shard:
        config.pluginmanager.register(_Sharding())


class _Sharding:
    @pytest.hookimpl(wrapper=True)  # so it comes after whatever else selects
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        yield
        choice.keep_shard(config, items, *config.option.podtruth_shard)


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, object, object]:
    """Plain pytest runs the shipped scenarios side by side, as `podtruth run` does."""
    option = config.option
    if (
        config.args
        and all(map(choice.is_shipped_file, config.args))
        and getattr(option, "numprocesses", 0) is None
        and not (option.usepdb or option.capture == "no" or option.collectonly)
        and not hasattr(config, "workerinput")
    ):
        from podtruth.scenario.session.settings import WORKERS

        option.numprocesses = 0 if option.podtruth_namespace else WORKERS[option.podtruth_provider]
        option.maxschedchunk = 1
    return (yield)


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makemodule(
    module_path: Path, parent: pytest.Collector
) -> pytest.Module | None:
    return choice.shipped_module(module_path, parent)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    config = node.config
    if _RENDEZVOUS not in config.stash:
        path = Path(tempfile.gettempdir(), f"podtruth-{os.urandom(12).hex()}")
        config.stash[_RENDEZVOUS] = Rendezvous(str(path))
        config.add_cleanup(config.stash[_RENDEZVOUS].remove)
    node.workerinput["podtruth"] = str(config.stash[_RENDEZVOUS].path)


@pytest.hookimpl(trylast=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    given = [metafunc.config.option.podtruth_faults or ""]
    marked = [text for mark in metafunc.definition.iter_markers("faults") for text in mark.args]
    if any(given := given if any(given) else marked) and uses(metafunc.definition, "scenario"):
        from podtruth.providers.faults.spec import read_faults

        with _as_pytest_usage():
            faults = read_faults(",".join(given))
        metafunc.parametrize("podtruth_fault", faults, indirect=True, ids=str)
    times = metafunc.config.option.podtruth_repeat
    if times > 1 and uses(metafunc.definition, "scenario"):
        from podtruth.check.result import repetition

        metafunc.parametrize("scenario", range(1, times + 1), indirect=True, ids=repetition)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if config.option.podtruth_bug:
        from podtruth.check.known.search import bugs_named

        with _as_pytest_usage():
            wanted = {bug.id for text in config.option.podtruth_bug for bug in bugs_named(text)}
        items[:] = [
            item
            for item in items
            if any(wanted.intersection(mark.args) for mark in item.iter_markers("reproduces"))
        ]
    # Those that need the cluster to themselves go last, when the others are done with it.
    items.sort(key=lambda item: bool(item.get_closest_marker("alone") and uses(item, "scenario")))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_finish(session: pytest.Session) -> None:
    config = session.config
    if config.option.collectonly or session.testsfailed:
        return
    if not any(uses(item, "scenario") or uses(item, "cluster") for item in session.items):
        return
    scenarios = choice.chosen(config, session.items)
    from podtruth.scenario.session import allure, wiring

    allure.listen(config)
    if worker := getattr(config, "workerinput", None):
        config.stash[_RENDEZVOUS].request(worker["workerid"], scenarios)
    else:
        wiring.tally(config, scenarios)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_node_collection_finished(node: Any) -> None:
    rendezvous = node.config.stash[_RENDEZVOUS]
    scenarios = rendezvous.requested(node.workerinput["workerid"])
    if scenarios is not None and rendezvous.briefing() is None:
        import msgspec

        from podtruth.scenario.session import wiring

        rendezvous.brief(msgspec.json.encode(wiring.tally(node.config, scenarios).host.briefing))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    if not uses(item, "scenario"):
        return None
    # Before set-up, so that a scenario that a marker skips gets its verdict too.
    _runner(item.config).run(item, nextitem)
    return True


@contextmanager
def _as_pytest_usage() -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise pytest.UsageError(str(error)) from None


def _runner(config: pytest.Config) -> Any:
    from podtruth.scenario.session import wiring

    return wiring.runner(config, config.stash.get(_RENDEZVOUS, None))


@pytest.fixture(scope="session")
def cluster(request: pytest.FixtureRequest) -> Cluster:
    """The run's cluster: its `provider`, `version`, `nodes`, `kubeconfig` and `context`."""
    running: Cluster = _runner(request.config).briefing.cluster
    return running


@pytest.fixture
def podtruth_fault(request: pytest.FixtureRequest) -> object:
    """The fault that --faults or the `faults` marker gives this run of a scenario, or None."""
    return getattr(request, "param", None)


@pytest.fixture
def scenario(request: pytest.FixtureRequest, podtruth_fault: object) -> Iterator[Scenario]:
    """A recorded namespace and the verbs to act on it. Its history is judged when the test ends."""
    with _runner(request.config).scenario(request.node, podtruth_fault) as verbs:
        yield verbs
