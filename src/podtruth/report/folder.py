"""The results folder: its layout, and results.json."""

import fcntl
import hashlib
import os
import re
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec

from podtruth.check.published import parse_results, published
from podtruth.check.result import RESULTS_FORMAT, Results
from podtruth.errors import PodtruthError, UsageError
from podtruth.history.file import refuse_newer

FIRST_ERROR = "--- its first error: "  # the first line of an operator's log, if it has one
DEFAULT_PARENT = Path("podtruth-results")
RESULTS, INDEX, JUNIT, SUMMARY = "results.json", "index.html", "junit.xml", "summary.md"
ALLURE = "allure-results"
MAX_RESULTS_BYTES = 256 << 20
# What a run writes, and so what the next run into the same folder replaces.
_OURS = ("scenarios", "logs", "bundles", ALLURE)
_WRITTEN = re.compile(
    r"scenarios/[\w-]*-[0-9a-f]{6}/"
    r"((history|whole-history|recent|attempt-\d+)\.jsonl|attempt-\d+\.log|timeline\.html|evidence/\d+\.jsonl\.gz)"
    r"|scenarios/[\w-]*-[0-9a-f]{6}/operator\.log"
    r"|scenarios/sightings/trial-\d+\.jsonl"
    r"|bundles/[\w-]*-[0-9a-f]{6}\.zip"
    rf"|{ALLURE}/([0-9a-f-]{{36}}-(result|container|attachment)\.\w+|categories\.json|environment\.properties)"
    r"|logs/(etcd|supervisor|kube-(apiserver|controller-manager|scheduler))\.log"
)
# Real nodes' logs have any names, so those that were written are listed.
_LOGS = "logs/.written"


def slug(scenario: str) -> str:
    """A name for a scenario's files that is unique, and that artifact uploads accept."""
    path, _, test = scenario.partition("::")
    words = f"{Path(path).stem.removeprefix('test_')}-{test.removeprefix('test_')}"
    readable = re.sub(r"[^A-Za-z0-9_]+", "-", words).strip("-")[:110]
    return f"{readable}-{hashlib.sha256(scenario.encode()).hexdigest()[:6]}"


def history_path(scenario: str) -> str:
    return f"scenarios/{slug(scenario)}/history.jsonl"


def first_error(log: Path) -> str:
    with suppress(OSError), log.open(errors="replace") as file:
        if (line := file.readline(2000)).startswith(FIRST_ERROR):
            return line.removeprefix(FIRST_ERROR).strip()
    return ""


def log_path(scenario: str) -> str:
    return f"scenarios/{slug(scenario)}/operator.log"


def inside(folder: Path, name: str) -> Path:
    """A path in a results folder. The folder may be a stranger's, with links that lead out."""
    path = folder / name
    if "\0" in name or not path.resolve().is_relative_to(folder.resolve()):
        raise UsageError(
            f"{name[:200]!r} leads out of {folder}. Use a folder as podtruth wrote it."
        )
    return path


def write_file(folder: Path, name: str, content: bytes | Iterable[bytes]) -> None:
    target = inside(folder, name)
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
        draft.replace(target)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise PodtruthError(
            f"Cannot write {target}: {error.strerror}. Free some space, or use another --out."
        ) from error


def read_results(folder: Path) -> Results:
    path = inside(folder, RESULTS)
    try:
        if path.stat().st_size > MAX_RESULTS_BYTES:
            raise UsageError(f"{path} is over the limit of {MAX_RESULTS_BYTES >> 20} MiB.")
        data = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
        refuse_newer(data, path, "format", RESULTS_FORMAT)
        return parse_results(data)
    except (OSError, msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise UsageError(
            f"Cannot read {path}: {cause}. Give a folder that podtruth wrote with --out."
        ) from error


class ResultsFolder:
    """A folder that one run has to itself while this is open."""

    def __init__(self, path: str | None) -> None:
        self._logs: list[str] = []
        try:
            wanted = Path(path) if path else DEFAULT_PARENT / "new"
            self._made = [f for f in (wanted, *wanted.parents) if not f.exists()]
            if not path:
                DEFAULT_PARENT.mkdir(exist_ok=True)
                prefix = datetime.now().strftime("%Y%m%d-%H%M%S-")
                path = os.path.relpath(tempfile.mkdtemp(prefix=prefix, dir=DEFAULT_PARENT))
                self._made[:1] = [Path(path)]
                Path(path).chmod(0o755)
            self.path = Path(path)
            self.path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path).close()
            self._lock = os.open(self.path, os.O_RDONLY)
        except OSError as error:
            raise UsageError(
                f"Cannot write results to {path or DEFAULT_PARENT}: {error.strerror}. "
                "Give another folder with --out."
            ) from error
        try:
            self._claim()
        except UsageError:
            os.close(self._lock)
            raise

    def __enter__(self) -> "ResultsFolder":
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._lock)
        with suppress(OSError):  # only if nothing was written
            for folder in self._made:
                folder.rmdir()

    def clear(self) -> None:
        """Remove an earlier run's files, and nobody else's."""
        logs = {_LOGS}
        with suppress(OSError, ValueError):
            logs.update((self.path / _LOGS).read_text().splitlines())
        for name in _OURS:
            top = self.path / name
            for folder, _, files in () if top.is_symlink() else os.walk(top, topdown=False):
                for file in files:
                    relative = Path(folder, file).relative_to(self.path).as_posix()
                    if relative in logs or _WRITTEN.fullmatch(relative):
                        Path(folder, file).unlink(missing_ok=True)
                with suppress(OSError):  # it holds something else
                    Path(folder).rmdir()

    def write_log(self, name: str, content: bytes) -> None:
        self._logs.append(f"logs/{name}")
        self.write(_LOGS, "\n".join(self._logs).encode())
        self.write(self._logs[-1], content)

    def save(self, results: Results) -> None:
        self.write(RESULTS, msgspec.json.format(msgspec.json.encode(published(results))) + b"\n")

    def write(self, name: str, content: bytes | Iterable[bytes]) -> None:
        write_file(self.path, name, content)

    def _claim(self) -> None:
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise UsageError(
                f"Another podtruth is writing to {self.path}. Give each its own --out."
            ) from error
        taken = [
            name for name in (*_OURS, RESULTS, INDEX, JUNIT, SUMMARY) if (self.path / name).exists()
        ]
        if taken and not self._holds_results():
            raise UsageError(
                f"{self.path / taken[0]} is not from podtruth, and would be replaced. "
                "Give another folder with --out."
            )

    def _holds_results(self) -> bool:
        try:
            read_results(self.path)
        except UsageError:
            return False
        return True
