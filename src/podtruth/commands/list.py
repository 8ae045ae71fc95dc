"""`podtruth list`: the scenarios and the known bugs. It contacts no cluster, and is quick."""

import argparse
import json
from collections import Counter, defaultdict
from typing import Any

from podtruth.check.known.catalogue import catalogue
from podtruth.check.known.entry import Bug
from podtruth.check.known.search import (
    number_in,
    number_of,
    only_related,
    related_numbers,
    releases_of,
)
from podtruth.commands.inventory import Listed, inventory
from podtruth.errors import UsageError
from podtruth.scenario.grid.cells import rows as rows_of_grid
from podtruth.versions import TESTED, Version, newest_matching, standing

Row = dict[str, Any]


def main(options: argparse.Namespace) -> int:
    if ".." in (options.kubernetes or ""):
        return _compare(options)
    version = _version(options.kubernetes) if options.kubernetes else None
    listed = [
        one
        for one in inventory()
        if not version or any(variant.runs_on(version) for variant in one.variants)
    ]
    words = _words(options)
    known = [_bug(bug, listed) for bug in catalogue() if not version or bug.affects(version)]
    bugs = [row for row in known if _matches(words, row, "scenarios")]
    present, wanted = ({row["id"] for row in rows} for rows in (known, bugs))
    rows = [
        {"id": one.id, "promise": one.promise, "bugs": [b for b in one.bugs if b in present]}
        for one in listed
    ]
    scenarios = [r for r in rows if _matches(words, r, "bugs") or wanted.intersection(r["bugs"])]
    numbers = [int(word) for word in words if _is_issue(word)]
    related = [] if scenarios else [*filter(None, map(only_related, numbers))]
    if options.output == "json":
        citing = [row for row in known if set(numbers).intersection(row["related"])]
        answer = {"format": 1, "scenarios": scenarios, "bugs": bugs, "related": citing}
        print(json.dumps(answer, indent=2))
    elif related:
        print("\n".join(related))
    elif words or options.verbose:
        _print(scenarios, bugs, version)
    else:
        _print_overview(scenarios, bugs, version)
    return 0


def _words(options: argparse.Namespace) -> list[str]:
    return [str(number_of(word) or word.removeprefix("#")).lower() for word in options.words]


def _compare(options: argparse.Namespace) -> int:
    """What changes between two releases, by the catalogue."""
    ends = [end.strip() for end in options.kubernetes.split("..")]
    if len(ends) != 2 or not all(ends):
        raise UsageError(f"Write a range like 1.32.3..1.34.3; not {options.kubernetes[:40]!r}.")
    old, new = map(_version, ends)
    listed = inventory()

    def only_in(one: Version, other: Version) -> list[Row]:
        rows = (_bug(b, listed) for b in catalogue() if b.is_in(one) and not b.is_in(other))
        return [row for row in rows if _matches(_words(options), row, "scenarios")]

    come, go = only_in(new, old), only_in(old, new)
    if options.output == "json":
        print(
            json.dumps(
                {"format": 1, "from": str(old), "to": str(new), "come": come, "go": go}, indent=2
            )
        )
        return 0
    stay = sum(bug.is_in(old) and bug.is_in(new) for bug in catalogue())
    print(f"From Kubernetes {old} to {new}: {len(come)} come, {len(go)} go, and {stay} stay.")
    for heading, bugs in (("Come", come), ("Go", go)):
        if bugs:
            print(f"\n{heading}:")
            _print_bugs(bugs)
    print("\nThis is by the catalogue, with the default feature gates. To see it on clusters:")
    print(f"  podtruth matrix --kubernetes {old},{new}")
    if note := standing(max(old, new)):
        print(f"Note: {note}.")
    return 0


def _version(request: str) -> Version:
    if found := newest_matching(request, TESTED) if request.count(".") < 2 else None:
        return found
    return Version.parse(request if request.count(".") > 1 else f"{request}.0")


def _bug(bug: Bug, scenarios: list[Listed]) -> Row:
    return {
        "id": bug.id,
        "title": bug.title,
        "harm": bug.harm,
        "cause": bug.cause,
        "status": bug.status,
        "kinds": list(dict.fromkeys(symptom.kind for symptom in bug.symptoms)),
        "issue": number_of(bug.url),
        "url": bug.url,
        "related": related_numbers(bug),
        "introduced": bug.introduced,
        "fixed": bug.fixed,
        "releases": releases_of(bug),
        "workaround": bug.workaround,
        "scenarios": [one.id for one in scenarios if bug.id in one.bugs],
    }


def _matches(words: list[str], row: Row, links: str) -> bool:
    """An issue's number matches the bug of that very issue, and no part of another number."""
    unread = (links, "url", "kinds", "issue", "related", "harm", "cause")
    text = " ".join(str(v) for key, v in row.items() if v and key not in unread).lower()
    return all(row.get("issue") == int(word) if _is_issue(word) else word in text for word in words)


def _is_issue(word: str) -> bool:
    """A shorter number is more likely a word of a title, as in "17 minutes"."""
    return len(word) >= 4 and word.isdecimal() and bool(number_in(word))


def _print_bugs(bugs: list[Row]) -> None:
    for row in bugs:
        print(f"{row['issue'] or '-':<7} {row['status']:10} {row['id']} ({row['releases']})")
        print(f"{'':18} {row['title']}")


def _print_overview(scenarios: list[Row], bugs: list[Row], version: Version | None) -> None:
    """What fits on a screen."""
    written = [row for row in scenarios if not row["id"].startswith("suites/test_grid.py")]
    cells = sum(len(row.events) for row in rows_of_grid())
    where = f" on Kubernetes {version}" if version else ""
    print(f"{len(written)} scenarios, {cells} cells and {len(bugs)} known bugs{where}.\n")
    print(f"{'BUGS OF':22} {'OPEN':>5} {'FIXED':>6} {'BY DESIGN':>10}")
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for row in bugs:
        counts[row["kinds"][0]][
            "design" if row["status"] == "by-design" else "fixed" if row["fixed"] else "open"
        ] += 1
    for kind, n in sorted(counts.items()):
        print(f"{kind:22} {n['open']:5} {n['fixed']:6} {n['design']:10}")
    print(
        "\npodtruth list WORD                           those that mention it, such as quota or "
        "113878\npodtruth list --kubernetes 1.32.3..1.34.3    what an upgrade changes"
        "\npodtruth list -v                             all of them"
    )


def _print(scenarios: list[Row], bugs: list[Row], version: Version | None) -> None:
    if not (scenarios or bugs):
        print("No scenario or known bug matches. Try a shorter word, or none.")
        return
    file = None
    for row in scenarios:
        path, _, name = row["id"].partition("::")
        if path != file:
            print(file := path)
        print(f"  {name}")
    if bugs:
        print(f"\n{'ISSUE':7} {'STATUS':10} BUG (RELEASES)")
        _print_bugs(bugs)
    counts = [
        f"{n} {what}{'s' * (n != 1)}"
        for n, what in ((len(scenarios), "scenario"), (len(bugs), "known bug"))
    ]
    print(f"\n{' and '.join(counts)}" + (f" on Kubernetes {version}." if version else "."))
    if first := next((row for row in bugs if row["scenarios"]), None):
        print(f"To reproduce one: podtruth run --bug {first['issue'] or first['id']}")
