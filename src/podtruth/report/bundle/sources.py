"""A user's own scenario in a bundle."""

import re

from podtruth.history.records import Sources
from podtruth.history.replay import Replay

FOLDER = "scenario"
# A stranger's history can hold anything, and a path must not lead out of the folder.
_PATH = re.compile(r"(?:\w[\w .+@-]{0,99}/){0,8}\w[\w .+@-]{0,99}")


def own_files(replay: Replay) -> dict[str, bytes]:
    return {
        f"{FOLDER}/{path}": text.encode()
        for record in replay.records(Sources)
        for name, text in record.files.items()
        if _PATH.fullmatch(path := name.removeprefix("./"))
    }


def own_arguments(replay: Replay) -> list[str]:
    """By which `podtruth run` runs it from the unpacked zip."""
    words = []
    for word in (word for record in replay.records(Sources) for word in record.arguments):
        if word.startswith("--manifest="):
            words.append(word.replace("=", f"={FOLDER}/", 1))
        else:
            words.append(word if word.startswith("suites/") else f"{FOLDER}/{word}")
    return words
