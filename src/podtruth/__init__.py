"""podtruth: does a workload's status tell the truth about its pods, at every moment?


Every pytest run imports this module through the plugin, so it imports the public types only
when one is asked for.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from podtruth.model.custom.belonging import owned as owned
    from podtruth.model.custom.belonging import selected as selected
    from podtruth.model.custom.kind import Kind as Kind
    from podtruth.model.custom.kind import Updated as Updated
    from podtruth.model.fields import Condition as Condition
    from podtruth.model.fields import Count as Count
    from podtruth.model.fields import Flag as Flag
    from podtruth.model.fields import Generation as Generation
    from podtruth.model.fields import Means as Means
    from podtruth.model.fields import Phase as Phase
    from podtruth.providers.interface import Cluster as Cluster
    from podtruth.scenario.child import Child as Child
    from podtruth.scenario.nodes import Node as Node
    from podtruth.scenario.nodes import NodePool as NodePool
    from podtruth.scenario.operator import Operator as Operator
    from podtruth.scenario.pod import Pod as Pod
    from podtruth.scenario.state import State as State
    from podtruth.scenario.state import WorkloadState as WorkloadState
    from podtruth.scenario.verbs import Scenario as Scenario
    from podtruth.scenario.workload import Workload as Workload

_HOMES = {
    **dict.fromkeys(("Condition", "Count", "Flag", "Generation"), "model.fields"),
    **dict.fromkeys(("Means", "Phase"), "model.fields"),
    "Updated": "model.custom.kind",
    **dict.fromkeys(("owned", "selected"), "model.custom.belonging"),
    "Kind": "model.custom.kind",
    "Operator": "scenario.operator",
    "Cluster": "providers.interface",
    "Child": "scenario.child",
    "Node": "scenario.nodes",
    "NodePool": "scenario.nodes",
    "Pod": "scenario.pod",
    "Scenario": "scenario.verbs",
    "State": "scenario.state",
    "Workload": "scenario.workload",
    "WorkloadState": "scenario.state",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'podtruth' has no attribute {name!r}")
    return getattr(import_module(f"podtruth.{_HOMES[name]}"), name)
