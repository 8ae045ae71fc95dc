"""Finding the release at which a behaviour changes, from runs that may miss it or tell nothing."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from podtruth.check.result import ScenarioResult, scenario_of
from podtruth.versions import Version

MISS = 0.01  # the accepted chance of calling a release clean that is not
FIRST_RUNS = 3
# Where neither end has shown anything, there is no rate to go by.
BLIND_RUNS = 15
MAX_RUNS = 60


class Sign(NamedTuple):
    """What is looked for: some bugs in any scenario, or findings in one."""

    scenario: str = ""
    bugs: frozenset[str] = frozenset()

    def __str__(self) -> str:
        bugs = " or ".join(sorted(self.bugs)) or "A finding"
        return f"{bugs} in {self.scenario}" if self.scenario else bugs

    def shown_by(self, result: ScenarioResult) -> bool:
        """A finding that the catalogue does not expect counts, since its releases may be wrong."""
        if not self.bugs:
            return bool(result.findings)
        found = (*result.findings, *result.pitfalls)
        return any(not f.bug or self.bugs.intersection(f.standing.bugs) for f in found)


class Rate(NamedTuple):
    shown: int
    runs: int  # that could tell


class Change(NamedTuple):
    before: Version
    after: Version
    passed_over: tuple[Version, ...]  # those between them, none of which could tell


class Bisection:
    def __init__(
        self, releases: Sequence[Version], run: Callable[[Version, int], Iterable[ScenarioResult]]
    ) -> None:
        """`run` runs the scenarios on a release, so many times each."""
        self._releases, self._run = releases, run
        self.results: dict[Version, list[ScenarioResult]] = {}
        self._asked: Counter[Version] = Counter()

    def ends(self, runs: int) -> tuple[Version, Version] | None:
        """The oldest and the newest release that can tell."""

        def tells(release: Version) -> bool:
            self._ask(release, runs)
            return self.rate(release, Sign()).runs > 0

        first = next(filter(tells, self._releases), None)
        last = next(filter(tells, reversed(self._releases)), None)
        return (first, last) if first and last and first < last else None

    def signs(self, ends: tuple[Version, Version]) -> list[Sign]:
        """Those that differ between the ends: a whole scenario, or failing that one bug of it."""
        results = [result for end in ends for result in self.results[end]]
        whole = {Sign(scenario_of(r.id)) for r in results if r.findings}
        parts = {
            Sign(scenario_of(r.id), frozenset([f.bug]))
            for r in results
            for f in (*r.findings, *r.pitfalls)
            if f.bug
        }
        differing = [sign for sign in sorted(whole) if self.differs(sign, ends)]
        told = {sign.scenario for sign in differing}
        rest = sorted((sign for sign in parts if sign.scenario not in told), key=str)
        return differing + [sign for sign in rest if self.differs(sign, ends)]

    def differs(self, sign: Sign, ends: tuple[Version, Version]) -> bool:
        return {self.shows(end, sign) for end in ends} == {True, False}

    def change(self, sign: Sign, ends: tuple[Version, Version]) -> Change:
        (low, high), blind = ends, set[Version]()
        while between := [r for r in self._releases if low < r < high and r not in blind]:
            middle = between[len(between) // 2]
            if (shows := self.shows(middle, sign)) is None:
                blind.add(middle)
            elif shows == bool(self.rate(low, sign).shown):
                low = middle
            else:
                high = middle
        # The rate may have fallen since the clean neighbour was tried, which takes more runs.
        clean = high if self.rate(low, sign).shown else low
        if self.shows(clean, sign) and self.differs(sign, ends):
            return self.change(sign, (clean, ends[1]) if clean == high else (ends[0], clean))
        return Change(low, high, tuple(r for r in self._releases if low < r < high))

    def shows(self, release: Version, sign: Sign) -> bool | None:
        """None if the release cannot tell."""
        self._ask(release, FIRST_RUNS)
        while not (rate := self.rate(release, sign)).shown:
            if (lacking := self.needed(sign) - rate.runs) <= 0:
                return False
            if not rate.runs or self._asked[release] >= 2 * MAX_RUNS:
                return None
            self._ask(release, self._asked[release] + min(lacking, 20))
        return True

    def needed(self, sign: Sign) -> int:
        return next((n for n in range(1, MAX_RUNS) if self.luck(sign, n) <= MISS), MAX_RUNS)

    def luck(self, sign: Sign, runs: int) -> float:
        """The chance that so many runs all miss it, on a release that has it.

        Each miss makes the next more likely, by Laplace's rule of succession. So a few lucky runs
        are not taken for a bug that always shows.
        """
        rates = [rate for release in self.results if (rate := self.rate(release, sign)).shown]
        if not rates:
            return math.pow(MISS, runs / (BLIND_RUNS - 0.5))
        shown, total = sum(rate.shown for rate in rates), sum(rate.runs for rate in rates)
        return math.prod((total - shown + 1 + n) / (total + 2 + n) for n in range(runs))

    def rate(self, release: Version, sign: Sign) -> Rate:
        """Of the scenario that shows it most; where none does, of the one that told least."""
        runs: dict[str, list[bool]] = defaultdict(list)
        for result in self.results.get(release, ()):
            scenario = scenario_of(result.id)
            if sign.scenario in ("", scenario) and result.verdict != "skipped":
                runs[scenario] += [sign.shown_by(result)] * (result.verdict != "inconclusive")
        rates = [Rate(sum(shown), len(shown)) for shown in runs.values()]
        if any(rate.shown for rate in rates) or not sign.bugs:
            return max(rates, default=Rate(0, 0))
        return min(rates, default=Rate(0, 0))

    def _ask(self, release: Version, runs: int) -> None:
        if (more := runs - self._asked[release]) > 0:
            self._asked[release] = runs
            self.results.setdefault(release, []).extend(self._run(release, more))
