"""The words in which every report leads with what has changed since a baseline."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from podtruth.check.baseline.changes import SORTS, Change, Changes, Difference, Unchecked
from podtruth.check.known.search import number_of
from podtruth.text import counted

MAX_NAMED = 3


class Item(NamedTuple):
    name: str  # a bug's id and number, or a scenario
    text: str
    link: str = ""
    details: tuple[str, ...] = ()
    bug: str = ""
    scenarios: tuple[str, ...] = ()  # those that the details name, for a page to link to


class Section(NamedTuple):
    heading: str
    tone: str  # the verdict whose colour it takes
    items: list[Item]
    quiet: bool = False  # it is no news, so a report may fold it away


def headline(changes: Changes) -> str:
    return f"Against the baseline ({changes.baseline}): {counts(changes)}"


def counts(changes: Changes) -> str:
    parts = [f"{len(changes.of(sort))} {sort}" for sort in SORTS]
    if cells := {one.scenario for one in changes.unexplained}:
        parts.append(f"other behaviour in {counted(len(cells), 'scenario')}")
    if changes.lost:
        parts.append(f"{counted(len(changes.lost), 'scenario')} no longer checked")
    return ", ".join(parts)


def sections(changes: Changes) -> list[Section]:
    """What fails the run, then the other bugs, and then what could not be compared."""
    explained = [one for one in changes.differences if one.explained_by]
    unselected = [one for one in changes.unchecked if one.chosen]
    every = (
        Section("New", "fail", [*map(bug_item, changes.of("new"))]),
        Section("Behaves otherwise", "fail", [*_differences(changes.unexplained)]),
        Section("Fixed", "pass", [*map(bug_item, changes.of("fixed"))]),
        Section("Unchanged", "known", [*map(bug_item, changes.of("unchanged"))], quiet=True),
        Section("No longer checked", "inconclusive", [*_unchecked(changes.lost)]),
        Section("Not compared", "skipped", [*_unchecked(unselected)]),
        Section("Behaves otherwise, for a known reason", "known", [*_differences(explained)], True),
    )
    return [section for section in every if section.items]


def bug_item(change: Change) -> Item:
    number = number_of(change.link)
    name = f"{change.bug} (#{number})" if number else change.bug
    text = f"{change.title} ({change.remark})" if change.remark else change.title
    where = f"in {_some(change.scenarios)}"
    return Item(name, text, change.link, (where,), change.bug, change.scenarios)


def difference(one: Difference) -> str:
    why = f", by {one.explained_by}" * bool(one.explained_by)
    return f"at {one.rest}, {one.what} was {one.before or 'none'} and is {one.now or 'none'}{why}"


def _differences(found: Sequence[Difference]) -> Iterator[Item]:
    by_scenario = defaultdict(list)
    for one in found:
        by_scenario[one.scenario].append(difference(one))
    for scenario, (first, *more) in by_scenario.items():
        rest = [f"and {len(more) - MAX_NAMED} more in results.json"] * (len(more) > MAX_NAMED)
        yield Item(scenario, first, details=(*more[:MAX_NAMED], *rest))


def _unchecked(found: Sequence[Unchecked]) -> Iterator[Item]:
    by_reason = defaultdict(list)
    for one in found:
        by_reason[one.why].append(one.scenario)
    for why, scenarios in by_reason.items():
        yield Item("", f"{_some(scenarios)}: {why}")


def _some(scenarios: Sequence[str]) -> str:
    names = ", ".join(scenario.rpartition("::")[2] for scenario in scenarios[:MAX_NAMED])
    return names + f" and {len(scenarios) - MAX_NAMED} more" * (len(scenarios) > MAX_NAMED)
