"""A user's own scenario and manifests, as they go into its history and bundle.

A reader can then run it again. Manifests go through the allow-list. Code cannot, since nobody can
say which of its words are private. So a bundle has as little of it as will run, without comments,
and without every value that the scenario used as a private one or that has a secret's name or look.
"""

import ast
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import msgspec
import yaml

from podtruth.check.case import Case
from podtruth.check.result import scenario_of
from podtruth.check.rules import find
from podtruth.documents import read_text
from podtruth.errors import UsageError
from podtruth.history.records import Action, Sources
from podtruth.history.replay import Replay
from podtruth.kube.manifest.left_out import LeftOut
from podtruth.kube.manifest.plan import read_plan
from podtruth.kube.manifest.reading import Found, read_objects
from podtruth.record.secrets import MIN_LENGTH
from podtruth.scenario.stage import Stage

GIVEN = "given-manifest.yaml"  # what --manifest gave
MAX_BYTES = 500_000  # of all the files. They are one line of the history.

_TELLING = "passw|passphrase|pwd|token|secret|credential|api[_-]?key|access[_-]?key|auth"
_NAME = rf"[\w.-]*(?:{_TELLING})[\w.-]*"
_NAMED = re.compile(
    rf"""(?<![\w.-])(?P<name>{_NAME})["']?[ \t]*[=:][ \t]*
    (?: "(?P<double>[^"$\n]+)"
      | '(?P<single>[^'$\n]+)'
      | (?P<bare>[^\s"'$`(){{}}\[\]<>,;|&\\]+) (?![\w(.\[])  # and no call or attribute
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_NO_SECRETS = re.compile(r"true|false|none|null|\d{1,3}", re.IGNORECASE)
_IN_ADDRESS = re.compile(r"://[^\s/@:]+:([^\s/@$]+)@")
# Letters and digits by turns, as in a key or a password and in hardly any word.
_GARBLED = re.compile(r"(?<![\w+-])(?=[\w+-]*[A-Za-z])(?=[\w+-]*\d[A-Za-z_+-]+\d)[\w+-]{10,}")
_WORD = re.compile(rf"[\w+/.@~%-]{{{MIN_LENGTH},}}")


class OwnTest(NamedTuple):
    path: Path
    fixtures: Iterable[str]


def keep_sources(stage: Stage, own: OwnTest | None, end: float) -> None:
    """Only where there is something to report. Nobody needs the code of a scenario that passed."""
    arguments, files = [scenario_of(stage.header.scenario)], {}
    uses_manifest = own or arguments[0].startswith("suites/manifest/")
    given = uses_manifest and stage.terms.manifest and not stage.terms.operator
    replay = Replay(stage.recorder.writer.snapshot(), end)
    if not ((own or given) and any(find(Case(replay.as_upgraded())))):
        return
    if own:
        test = arguments[0].partition("::")[2]
        steps = msgspec.json.encode(replay.records(Action)).decode()
        name = re.split(r"::|\[", test)[0]
        files = sources(own.path, name, own.fixtures, stage.manifests, stage.left_out, steps)
        arguments = [f"{own.path.name}::{test}" if own.path.suffix == ".py" else own.path.name]
    if given:
        files[GIVEN] = manifest(read_plan(stage.terms.manifest, False).used, stage.left_out)
        arguments.append(f"--manifest={GIVEN}")
    if files:
        stage.record(Sources(end, files, tuple(arguments)))


def sources(
    path: Path,
    test: str,
    fixtures: Iterable[str],
    manifests: Mapping[str, Path],
    left_out: LeftOut,
    public: str,
) -> dict[str, str]:
    """By their paths from the scenario's folder. `public` is what its history says anyway."""
    if path.suffix == ".py":
        code = dict(_python(path, {test, *fixtures}))
    else:
        lines = read_text(path).replace("\r\n", "\n").splitlines(keepends=True)
        code = {path.name: "".join(line for line in lines if not re.match(r"\s*#(?!!)", line))}
    files = {}
    for name, source in manifests.items():
        inside = os.path.relpath(source, path.parent) if Path(name).is_absolute() else name
        place = PurePosixPath(inside)
        with suppress(UsageError):  # the steps have changed or removed the file since
            if ".." not in place.parts:
                text = manifest(read_objects(source), left_out)
                files[str(place / "all.yaml" if source.is_dir() else place)] = text
    public = " ".join([public, test, *files, *code])
    files |= {name: _masked(text, left_out, public) for name, text in code.items()}
    return files if sum(map(len, files.values())) <= MAX_BYTES else {}


def manifest(objects: Iterable[Found], left_out: LeftOut) -> str:
    parts = [left_out.manifest(found.raw) for found in objects]
    return "---\n".join(
        "".join(f"# Left out: {' '.join(path.split())}\n" for path in missing)
        + yaml.safe_dump(kept, sort_keys=False)
        for kept, missing in parts
    )


def _python(path: Path, wanted: set[str]) -> Iterator[tuple[str, str]]:
    """The test, the fixtures of the conftest.py beside it, and what they import from there."""
    queue, done = [path, path.with_name("conftest.py")], set()
    for file in queue:
        if file in done or not file.is_file():
            continue
        done.add(file)
        if statements := _needed(ast.parse(file.read_bytes()).body, wanted):
            yield file.name, "\n\n".join(map(ast.unparse, statements)) + "\n"
        for node in statements:
            if isinstance(node, ast.ImportFrom):
                wanted |= {alias.name for alias in node.names}
                queue.append(path.with_name(f"{node.module}.py"))
            elif isinstance(node, ast.Import):
                queue += [path.with_name(f"{alias.name}.py") for alias in node.names]


def _needed(statements: list[ast.stmt], wanted: set[str]) -> list[ast.stmt]:
    """Those that define a wanted name. It adds the names that they use to `wanted`."""
    wanted.add("pytestmark")
    kept: list[ast.stmt] = []
    while more := [s for s in statements if s not in kept and wanted.intersection(_defined(s))]:
        kept += more
        for node in (node for statement in more for node in ast.walk(statement)):
            name = getattr(node, "id", None) or getattr(node, "attr", None)
            wanted.update(filter(None, [name, getattr(node, "arg", None)]))
    return [statement for statement in statements if statement in kept]


def _defined(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        yield statement.name
        return
    for node in ast.walk(statement):
        if isinstance(node, ast.alias):
            yield (node.asname or node.name).partition(".")[0]
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id


def _masked(text: str, left_out: LeftOut, public: str) -> str:
    private = set(_IN_ADDRESS.findall(text))
    private.update(word for word in _GARBLED.findall(text) if word not in public)
    for found in _NAMED.finditer(text):
        value = found["double"] or found["single"] or found["bare"]
        if not (_NO_SECRETS.fullmatch(value) or value in public):
            private.add(value)
    for value in (*left_out.values, *os.environ.values()):
        lines = [line.strip() for line in value.splitlines()]
        words = [word for word in _WORD.findall(value) if not word.isalpha() or len(word) >= 16]
        pieces = [value, repr(value)[1:-1], *lines, *words]
        if value not in left_out.values:  # a path, a shell or a language is no secret
            pieces = [value] if len(value) >= 16 and not value.startswith("/") else []
        private.update(p for p in pieces if len(p) >= MIN_LENGTH and p not in f"kubectl {public}")
    if not private:
        return text
    either = "|".join(map(re.escape, sorted(private, key=len, reverse=True)))
    return re.sub(
        rf"(?<![A-Za-z0-9])(?:{either})(?![A-Za-z0-9])|(?<=\\n)(?:{either})",
        lambda m: left_out.word_for(m[0]),
        text,
    )
