"""Making text from a cluster or a user safe to show."""

import re

# Control characters and bidirectional overrides, with which a name could redraw a terminal, and
# the code points that XML and UTF-8 cannot hold.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def one_line(text: str, limit: int = 500) -> str:
    line = printable(" ".join(text.split()))
    return line if len(line) <= limit else f"{line[: limit - 3]}..."


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def plural(kind: str) -> str:
    """Of `Job` or of `CloneSet.apps.kruise.io`."""
    name, dot, group = kind.partition(".")
    ending = "" if name == "Endpoints" else "es" if name.endswith(("s", "x", "ch", "sh")) else "s"
    return f"{name}{ending}{dot}{group}"


def duration(seconds: float) -> str:
    seconds = max(seconds, 0)
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
