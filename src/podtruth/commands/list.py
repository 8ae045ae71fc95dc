"""`podtruth list`: the scenarios and the known bugs. It contacts no cluster, and is quick."""

import argparse
import json
from typing import Any

from podtruth.check.known.catalogue import catalogue
from podtruth.check.known.entry import Bug
from podtruth.check.known.search import number_of, related_numbers, releases_of
from podtruth.commands.inventory import Listed, inventory
from podtruth.versions import TESTED, Version, newest_matching

Row = dict[str, Any]


def main(options: argparse.Namespace) -> int:
    version = _version(options.kubernetes) if options.kubernetes else None
    listed = [
        one
        for one in inventory()
        if not version or any(variant.runs_on(version) for variant in one.variants)
    ]
    words = [str(number_of(word) or word.removeprefix("#")).lower() for word in options.words]
    known = [_bug(bug, listed) for bug in catalogue() if not version or bug.affects(version)]
    bugs = [row for row in known if _matches(words, row, "scenarios")]
    present, wanted = ({row["id"] for row in rows} for rows in (known, bugs))
    rows = [
        {"id": one.id, "promise": one.promise, "bugs": [b for b in one.bugs if b in present]}
        for one in listed
    ]
    scenarios = [r for r in rows if _matches(words, r, "bugs") or wanted.intersection(r["bugs"])]
    if options.output == "json":
        print(json.dumps({"format": 1, "scenarios": scenarios, "bugs": bugs}, indent=2))
    else:
        _print(scenarios, bugs, version)
    return 0


def _version(request: str) -> Version:
    if found := newest_matching(request, TESTED) if request.count(".") < 2 else None:
        return found
    return Version.parse(request if request.count(".") > 1 else f"{request}.0")


def _bug(bug: Bug, scenarios: list[Listed]) -> Row:
    return {
        "id": bug.id,
        "title": bug.title,
        "status": bug.status,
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
    text = " ".join(str(v) for key, v in row.items() if v and key not in (links, "url")).lower()
    return all(word in text for word in words)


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
    for row in bugs:
        print(f"{row['issue'] or '-':<7} {row['status']:10} {row['id']} ({row['releases']})")
        print(f"{'':18} {row['title']}")
    counts = [
        f"{n} {what}{'s' * (n != 1)}"
        for n, what in ((len(scenarios), "scenario"), (len(bugs), "known bug"))
    ]
    print(f"\n{' and '.join(counts)}" + (f" on Kubernetes {version}." if version else "."))
    if first := next((row for row in bugs if row["scenarios"]), None):
        print(f"To reproduce one: podtruth run --bug {first['issue'] or first['id']}")
