"""Finds the comparisons that decide whether a status is written.

Each controller has one condition of the form "if nothing differs, do not write". The table says
where it is, and what its parts are called. The parts themselves are found in the code, so one that
the table has no name for is an error, and cannot be left out. Each is forced to say "the same".
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from .edits import Patch, as_if_equal, patch
from .program import Program

_EQUALITY = (".DeepEqual", ".deepEqual", ".Equals")


class Guard(NamedTuple):
    controller: str
    function: str
    lines: tuple[int, int]  # the first and last, in the function itself
    parts: str  # their names, in the order of the code
    in_registers: bool = False  # it compares arguments, or tests the results of earlier comparisons


GUARDS = (
    Guard(
        "replicaset",
        "replicaset.updateReplicaSetStatus",
        (45, 51),
        "replicas fullyLabeledReplicas readyReplicas availableReplicas terminatingReplicas "
        "observedGeneration conditions",
    ),
    Guard("deployment", "(*DeploymentController).syncRolloutStatus", (108, 108), "rolling"),
    Guard(
        "deployment", "(*DeploymentController).syncDeploymentStatus", (484, 484), "pausedOrScaling"
    ),
    Guard(
        "statefulset",
        "(*defaultStatefulSetControl).updateStatefulSetStatus",
        (841, 841),
        "observedGeneration replicas currentReplicas readyReplicas updatedReplicas "
        "currentRevision availableReplicas updateRevision",
    ),
    Guard(
        "daemon",
        "daemon.storeDaemonSetStatus",
        (1089, 1096),
        "desiredNumberScheduled currentNumberScheduled numberMisscheduled numberReady "
        "updatedNumberScheduled numberAvailable numberUnavailable observedGeneration",
        in_registers=True,
    ),
    Guard(
        "job",
        "job.(*Controller).syncJob",
        (1068, 1069),
        "suspended active ready terminating",
        in_registers=True,
    ),
    Guard(
        "job",
        "(*Controller).flushUncountedAndRemoveFinalizers",
        (1381, 1381),
        "beforeFinalizers",
        in_registers=True,
    ),
    Guard(
        "job",
        "(*Controller).trackJobStatusAndRemoveFinalizers",
        (1327, 1327),
        "afterFinalizers",
        in_registers=True,
    ),
    Guard(
        "cronjob", "(*ControllerV2).sync", (217, 217), "afterCleanup afterSync", in_registers=True
    ),
    Guard(
        "disruption",
        "(*DisruptionController).updatePdbStatus",
        (1003, 1008),
        "currentHealthy desiredHealthy expectedPods disruptionsAllowed disruptedPods "
        "observedGeneration",
    ),
    Guard("resourcequota", "(*Controller).syncResourceQuota", (355, 391), "hard used"),
    Guard("endpoint", "endpoint.(*Controller).syncService", (472, 472), "subsets"),
    Guard(
        "endpointslice",
        "util.EndpointsEqualBeyondHash",
        (251, 271),
        "nodeName zone ready serving terminating targetRef",
    ),
    Guard(
        "endpointslice",
        "(*Reconciler).reconcileByPortMapping",
        (542, 542),
        "updated removed",
        in_registers=True,
    ),
)


def comparisons(program: Program, guard: Guard) -> Iterator[tuple[str, list[Patch]]]:
    """The name of each part of a condition, with the patches that force it."""
    entry = program.find(guard.function)
    code = [i for i in program.instructions(entry) if not i.is_padding]
    found: list[list[Patch]] = []
    for before, instruction in pairwise(code):
        if not instruction.kind:
            continue
        if not guard.lines[0] <= program.own_line(entry, instruction.offset) <= guard.lines[1]:
            continue
        # In an inlined helper, a test of a register is one for nil, and not a part of its own.
        registers_count = guard.in_registers and instruction.file == code[0].file
        if instruction.kind == "call":
            callee = program.name.get(instruction.target, "")
            if callee == "runtime.memequal":  # two strings, whose lengths were just compared
                found[-1].append(patch(instruction, "yes"))
            elif callee.endswith(_EQUALITY):
                found.append([patch(instruction, "yes")])
        elif before.compares == "memory" or (before.compares and registers_count):
            found.append([as_if_equal(instruction)])
    names = guard.parts.split()
    if len(names) != len(found):
        raise LookupError(f"{guard.function} has {len(found)} comparisons, and {len(names)} names")
    yield from zip(names, found, strict=True)
