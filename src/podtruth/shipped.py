"""Where suites/ and manifests/ are: inside the package in a wheel, beside src/ in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

ROOT = _PACKAGE if (_PACKAGE / "suites").is_dir() else _PACKAGE.parents[1]


def shipped(folder: str) -> Path:
    return ROOT / folder
