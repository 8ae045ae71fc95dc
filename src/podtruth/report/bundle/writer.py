"""Packing a bundle."""

import io
import zipfile

import msgspec

from podtruth.check.case import Case
from podtruth.check.result import ScenarioResult
from podtruth.history.file import encode_history
from podtruth.history.records import History
from podtruth.report.bundle import ABOUT, FORMAT, HISTORY, KINDS_FILE, LOG, OPERATOR_LOG, SCENARIO
from podtruth.report.bundle.issue import render_issue
from podtruth.report.bundle.manifests import as_yaml, render_manifests
from podtruth.report.bundle.repro import recipe_for, render_repro
from podtruth.report.bundle.sources import own_files

MAX_BYTES = 24_000_000  # GitHub takes attachments of up to 25 MB
MAX_LOG_BYTES = 1 << 20


def make_bundle(
    history: History,
    case: Case,
    result: ScenarioResult,
    picture: bytes,
    timeline: bytes,
    log: str,
    operator_log: bytes = b"",
) -> bytes:
    header = history.header
    about = {
        "format": FORMAT,
        "podtruth": header.podtruth,
        "scenario": header.scenario,
        "verdict": result.verdict,
        "cluster": header.cluster,
        "budget": header.budget,
        "poll": header.poll,
    }
    recipe = recipe_for(case, result)
    files = {
        "issue.md": render_issue(case, result, recipe).encode(),
        "timeline.png": picture,
        "repro.sh": render_repro(case, recipe).encode(),
        "manifests.yaml": render_manifests(case.replay).encode(),
        SCENARIO: header.source.encode(),
        **own_files(case.replay),
        LOG: log.encode()[-MAX_LOG_BYTES:],
        OPERATOR_LOG: operator_log[-MAX_LOG_BYTES:],
        KINDS_FILE: "---\n".join(map(as_yaml, header.kinds)).encode(),
        HISTORY: encode_history(history),
        "timeline.html": timeline,
    }
    left_out: list[str] = []
    # The page goes first, because `podtruth check` draws it again from the history.
    for spare in ("timeline.html", HISTORY, "manifests.yaml", "repro.sh"):
        index = msgspec.json.format(msgspec.json.encode(about | {"too_large": left_out}))
        packed = _zip({ABOUT: index} | files)
        if len(packed) <= MAX_BYTES:
            break
        del files[spare]
        left_out.append(spare)
        files["issue.md"] += f"\n`{spare}` was too large for the bundle.\n".encode()
    return packed


def _zip(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            if content:
                entry = zipfile.ZipInfo(name)
                entry.external_attr = (0o100755 if name.endswith(".sh") else 0o100644) << 16
                archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
