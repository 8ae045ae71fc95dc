"""`--known`: a team's own catalogue entries. They travel in each history's header."""

from collections.abc import Iterable
from typing import Any

import msgspec

from podtruth.documents import read_documents
from podtruth.errors import UsageError
from podtruth.history.file import MAX_LINE_BYTES
from podtruth.known.catalogue import catalogue, own_entries


def read_known(paths: Iterable[str]) -> tuple[dict[str, Any], ...]:
    entries: list[dict[str, Any]] = []
    taken = {bug.id for bug in catalogue()}
    for path in paths:
        for content, place in read_documents(path):
            listed = [content] if isinstance(content, dict) else content
            for bug in own_entries(listed, place):
                if bug.id in taken:
                    raise UsageError(f"{place}: the id {bug.id} is taken. Give it another.")
                taken.add(bug.id)
            entries += listed
    if len(msgspec.json.encode(entries)) > MAX_LINE_BYTES // 2:
        raise UsageError(
            f"--known is over the limit of {MAX_LINE_BYTES >> 11} KiB. Drop some entries."
        )
    return tuple(entries)
