"""Finding catalogue entries by what a maintainer has at hand: a number, a link or an id."""

import re
from difflib import get_close_matches

from podtruth.check.known.catalogue import catalogue
from podtruth.check.known.entry import Bug, issue
from podtruth.errors import UsageError
from podtruth.versions import Version

MAX_ADDRESS = 500
_NUMBERED = re.compile(r"kubernetes/kubernetes(?:/issues/|/pull/|#)(\d{1,9})\b")


def number_of(address: str | None) -> int | None:
    found = _NUMBERED.search(address or "")
    return int(found[1]) if found else None


def related_numbers(bug: Bug) -> list[int]:
    return [number for address in bug.related if (number := number_of(address))]


def number_in(word: str) -> int | None:
    """Of a number, with or without its #, or of a link to kubernetes/kubernetes."""
    digits = re.fullmatch(r"#?(\d{1,9})", word, re.ASCII)
    return int(digits[1]) if digits else number_of(word)


def issue_address(text: str, option: str) -> str:
    word = text.strip()
    if len(word) <= MAX_ADDRESS and re.fullmatch(r"https?://[!-~]+", word):
        if "@" in word.split("/")[2]:
            raise UsageError(f"{option} goes into public files. Take the user out of its URL.")
        return word
    if number := number_in(word):
        return issue(number)
    raise UsageError(
        f"{option} takes one number of kubernetes/kubernetes, or one URL; not {word[:60]!r}."
    )


def same_report(one: str | None, other: str | None) -> bool:
    """GitHub gives issues and pull requests one row of numbers, and a link may name a comment."""
    if number := number_of(one):
        return number == number_of(other)
    return bool(one and other) and _page(one or "") == _page(other or "")


def _page(address: str) -> str:
    return address.partition("#")[0].rstrip("/")


def only_related(number: int) -> str:
    """What to say of a number that is no entry's own. Empty if it is one's, or none cites it."""
    related = [bug.id for bug in catalogue() if number in related_numbers(bug)]
    if not related or any(number_of(bug.url) == number for bug in catalogue()):
        return ""
    return (
        f"podtruth has no entry for {number}. These only cite it as related, and may be other "
        f"bugs: {', '.join(related)}."
    )


def bugs_named(text: str) -> list[Bug]:
    """The bugs of that very report, and never those that are only related to it."""
    word, bugs = text.strip(), catalogue()
    if number := number_in(word):
        if not (found := [bug for bug in bugs if number_of(bug.url) == number]):
            if related := only_related(number):
                raise UsageError(f"{related} If you mean one of them, give its id.")
            raise UsageError(
                f"podtruth has no entry for {number}. `podtruth list WORD` searches the catalogue. "
                f"To triage it, run its steps with --issue {number}."
            )
    else:
        found = [bug for bug in bugs if bug.id == word.lower().replace("_", "-") or bug.url == word]
    if not found:
        near = get_close_matches(word[:100], [bug.id for bug in bugs], n=1)
        raise UsageError(
            f"The catalogue has no bug {word[:100]!r}. "
            + (f"Did you mean {near[0]}? " if near else "")
            + "`podtruth list WORD` searches it. Give an issue's number, its link, or an id."
        )
    return found


def releases_of(bug: Bug) -> str:
    """As in: from 1.34.0, fixed in 1.34.2, 1.35.0."""

    def listed(releases: tuple[str, ...]) -> str:
        return ", ".join(sorted(releases, key=Version.parse))

    parts = [f"from {listed(bug.introduced)}"] if bug.introduced else []
    if bug.fixed:
        parts.append(f"fixed in {listed(bug.fixed)}")
    parts += [f"with {gate}={str(on).lower()}" for gate, on in bug.gates.items()]
    return "; ".join(parts) or "every release"
