"""An endless series of programs, which its seed fixes.

Each is the most novel of a few drafts: in the pairs of features that it combines, and in the moves
that it makes from each forecast state of the status. What the cluster then did has no say, because
that varies with timing, and the seed would no longer fix the programs.
"""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from random import Random

from podtruth.commands.explore import moves
from podtruth.commands.explore.draft import Draft
from podtruth.commands.explore.program import Program, runnable
from podtruth.commands.explore.specs import Scope, Target

DRAFTS = 4
MAX_SECONDS = 18.0  # of pauses, after which a program makes no further move

_Item = tuple[object, ...]


class Generator:
    def __init__(self, seed: int, kinds: Sequence[Target], scope: Scope) -> None:
        self._random, self._kinds, self._scope = Random(seed), kinds, scope
        self._turns: list[Target] = []
        self.covered: Counter[_Item] = Counter()

    def __next__(self) -> Program:
        self._turns = self._turns or self._random.sample(self._kinds, len(self._kinds))
        kind = self._turns.pop()
        program, items = max((self._draft(kind) for _ in range(DRAFTS)), key=self._novelty)
        self.covered.update(items)
        return program

    def _novelty(self, drafted: tuple[Program, set[_Item]]) -> float:
        """Divided so that length alone wins nothing. fsum does not depend on a set's order."""
        _, items = drafted
        return math.fsum(1 / (1 + self.covered[item]) for item in items) / math.pow(
            len(items), 0.75
        )

    def _draft(self, target: Target) -> tuple[Program, set[_Item]]:
        random, items, kind = self._random, set[_Item](), target.kind
        draft, stock = Draft(random, self._scope, target), not target.subject
        pooled = random.random() < (0.4 if kind == "DaemonSet" else 0.04)
        if self._scope.own_nodes and stock and pooled:
            moves.make_pool(draft)
        if random.random() < 0.2 and not target.custom:
            moves.set_quota(draft)
        moves.create(draft)
        for _ in range(random.randint(2, 7)):
            moves.pause(draft)
            if draft.t > MAX_SECONDS:
                break
            present = draft.name in draft.exists
            fitting = [
                m
                for m in moves.MOVES
                if (present or not m.needs_workload) and (stock or not m.stock) and m.fits(draft)
            ]
            if self._scope.faults and random.random() < (0.3 if "fault" in draft.last else 0.7):
                moves.fault(draft)
            situation = draft.situation()
            random.choices(fitting, [move.weight for move in fitting])[0].make(draft)
            items.add((kind, situation, frozenset(draft.steps[-1].features)))
        else:
            draft.add("scenario", "hold", 2)
        if draft.name in draft.exists and (target.custom or random.random() < 0.5):
            draft.add(draft.name, "come_to_rest")
        features = {feature for step in draft.steps for feature in step.features} - {"hold"}
        items.update((kind, *pair) for pair in combinations(sorted(features), 2))
        return runnable(draft.steps), items
