"""Hands each workload of `--manifest` to the scenarios that apply to its kind."""

from functools import cache
from pathlib import Path

import pytest

from podtruth.kube.manifest.editing import pod_template
from podtruth.kube.manifest.plan import WORKLOADS, Plan, read_plan


@cache
def plan(operator, *sources):
    return read_plan(sources, operator is not None) if sources else Plan([], [], [], [])


def turns(*workloads):
    """A node's ports are shared by every namespace."""
    specs = [pod_template(workload)["spec"] for workload in workloads]
    ports = [port for spec in specs for c in spec["containers"] for port in c.get("ports") or ()]
    shares = any(spec.get("hostNetwork") for spec in specs) or any(
        isinstance(port, dict) and port.get("hostPort") for port in ports
    )
    return [pytest.mark.alone] * shares


def marks(subject, name, operator):
    if subject.kind not in WORKLOADS:
        # Two operators that each serve the whole cluster would act on each other's resources.
        return [pytest.mark.alone] * ("{namespace}" not in operator)
    found = turns(subject.workload)
    if subject.kind == "CronJob":
        found.append(pytest.mark.min_kubernetes("1.21.0", "batch/v1"))
    if subject.kind == "StatefulSet" and "min_ready" in name:
        found.append(pytest.mark.needs_feature("StatefulSetMinReadySeconds"))
    return found


def pytest_configure(config):
    config.addinivalue_line("markers", "kinds(*kinds): the workloads that a scenario applies to")


@pytest.hookimpl(tryfirst=True)
def pytest_generate_tests(metafunc):
    option, name = metafunc.config.option, metafunc.definition.name
    operator = option.podtruth_operator
    given = plan(operator, *option.podtruth_manifest or ())
    if "shipment" in metafunc.fixturenames:
        cases = [pytest.param(s, id=s.id, marks=turns(*s.workloads)) for s in given.shipments]
        metafunc.parametrize("shipment", cases)
        return
    kinds = metafunc.definition.get_closest_marker("kinds").args
    cases = [
        pytest.param(subject, id=subject.id, marks=marks(subject, name, operator))
        for subject in given.subjects
        if (subject.kind if subject.kind in WORKLOADS else "custom") in kinds
    ]
    metafunc.parametrize("subject", cases)


def pytest_collection_modifyitems(items):
    # pytest would report a scenario that applies to none of the workloads as skipped.
    def applies(item):
        params = item.callspec.params if item.path.parent == Path(__file__).parent else {}
        return all(hasattr(params[name], "id") for name in params.keys() & {"subject", "shipment"})

    items[:] = filter(applies, items)
