"""Text and links from a history or a results.json, either of which may come from a stranger."""

import re

from podtruth.model.kinds import KINDS

_WEB_ADDRESS = re.compile(r"https?://[\w.-]+(:\d+)?([/?#][!-\[\]-~]*)?", re.ASCII)
_PATH_PART = re.compile(r"\w[\w.-]*", re.ASCII)
_GITHUB_THREAD = re.compile(r"https://github\.com/([\w.-]+/[\w.-]+)/(?:issues|pull)/(\d+)")

_GITHUB_FILE = re.compile(r"https://github\.com/kubernetes/kubernetes/blob/[\w.]+/([\w./-]+)")


def is_web_address(address: str | None) -> bool:
    return bool(address and _WEB_ADDRESS.fullmatch(address))


def is_path_below(path: str | None) -> bool:
    """Whether a link stays inside the page's own folder."""
    return path is not None and all(_PATH_PART.fullmatch(part) for part in path.split("/"))


def short_address(address: str) -> str:
    thread = _GITHUB_THREAD.fullmatch(address)
    file = _GITHUB_FILE.fullmatch(address)
    return f"{thread[1]}#{thread[2]}" if thread else file[1] if file else address


def scenario_title(scenario: str) -> str:
    """`suites/test_quota.py::test_status_catches_up[web]` as `Status catches up [web]`."""
    name, bracket, parameters = scenario.partition("[")
    kinds = {kind.lower(): kind for kind in KINDS}
    parts = name.rpartition("::")[2].removeprefix("test_").split("_")
    words = " ".join(kinds.get(part, part) for part in parts)
    return f"{words[:1].upper()}{words[1:]} {bracket}{parameters}".strip()
