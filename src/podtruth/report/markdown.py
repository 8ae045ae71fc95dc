"""Markdown in which a cluster's text stays text: no markup, no links and no @mentions."""

import re
from urllib.parse import quote

from podtruth.check.known.entry import UNREPORTED
from podtruth.text import one_line, printable


def code(text: str) -> str:
    line = one_line(text)
    ticks = _fence(line, 1)
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line or ' '}`"


def block(text: str, language: str = "text") -> str:
    ticks = _fence(text, 3)
    return f"{ticks}{language}\n{printable(text).rstrip()}\n{ticks}"


def link(url: str, label: str = "") -> str:
    """`label` is our own text. Anything but a web address or a relative path is shown as text."""
    if url == UNREPORTED:
        return url
    if not re.fullmatch(r"https?://\S+|\w[\w./-]*", url):
        return code(url)
    safe = quote(url, safe=":/?#=&%")
    return f"[{label}]({safe})" if label else f"<{safe}>" if "://" in url else code(url)


def row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def table(heading: list[str], rows: list[list[str]]) -> str:
    return "\n".join([row(*heading), "|---" * len(heading) + "|", *(row(*cells) for cells in rows)])


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
