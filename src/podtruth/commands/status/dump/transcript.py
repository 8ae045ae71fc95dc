"""Text as it is copied from a terminal or an issue -> the documents in it, and kubectl's errors.

kubectl indents all that is inside an object. So whatever else was printed or typed around the
objects (logs apart, which have marks of their own) is a line that begins at the margin.
"""

import io
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

import yaml

from podtruth.commands.status.dump.files import PART, File
from podtruth.documents import Document
from podtruth.documents.values import Parsed, Reading, json_values, yaml_values
from podtruth.errors import UsageError
from podtruth.text import one_line

MAX_OBJECTS = 500_000
# A pod has about 1,000 values, half of them in its managedFields. Only their times are of use.
MAX_VALUES = 100_000_000
ALIASED_A_CHARACTER = 2
_READING = Reading(MAX_VALUES, dropped="fieldsV1", first_key="apiVersion")

_LOG_START, _LOG_END = "==== START logs for ", "==== END logs for "
_TOOL = r"(sudo +)?(kubectl|oc|k|k3s|microk8s|minikube|cat)(\.exe|\.kubectl)? "
# Each of these ends a document: a Markdown fence, a prompt, and the end of `cluster-info dump`.
_BREAK = re.compile(
    r"```|~~~|[$%>❯➜] |\$$|Cluster info dumped to "  # noqa: RUF001
    rf"|(\+ )?{_TOOL}"
    rf"""|(?![-{{"']|\[[{{"]|\w+: )(.{{0,200}}?[$#%>❯] *{_TOOL}|.{{0,200}}@.{{0,200}}[$#%] *$)"""  # noqa: RUF001
    r"|PS .{1,200}> *$"
)
_ERROR = re.compile(
    r"Error from server|[Ee]rror: |Unable to connect to the server|The connection to the server"
)
# Warnings, and the lines of client-go's own log, after which kubectl goes on.
_REMARK = re.compile(
    r"(Warning|WARNING): |No resources found|[IWE]\d{4} \d\d:\d\d:\d\d|(Client|Kustomize) Version: "
)
_VERSION = re.compile(r"Server Version: .*?(v\d+\.\d+\.\d+)")
_OBJECTS = re.compile(
    r"""^[ \t-]*(apiVersion|kind|serverVersion):|"(apiVersion|kind|serverVersion)"\s*:""",
    re.MULTILINE,
)
_STRAY = re.compile(r"""^(?![-\s#{}\]"']|\[\s*[{"\n]|\.\.\.$|[\w./-]+:(\s|$)).+""", re.MULTILINE)
_INDENTED_FENCE = re.compile(r"^ +```", re.MULTILINE)
_STRICT_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
_ANYTHING = re.compile(r"\S")


class ErrorLine(NamedTuple):
    text: str
    place: str


class Transcript:
    def __init__(self, file: File) -> None:
        self._file = file
        self.errors: list[ErrorLine] = []
        self.version: str | None = None  # from `kubectl version`

    def documents(self) -> Iterator[Document]:
        """Text with no object in it is passed over, such as the prose around a fence."""
        for text, first in self._pieces():
            if _OBJECTS.search(text):
                for content, line in self._parsed(text, first):
                    if content is not None:
                        yield Document(content, self._place(line))

    def _place(self, line: int) -> str:
        return f"{self._file.name}, line {line}"

    def _pieces(self) -> Iterator[tuple[str, int]]:
        """The text between two breaks, and the number of its first line."""
        piece, first, log = io.StringIO(), 1, ""
        in_yaml = False
        for number, line in enumerate(self._file.lines, 1):
            if log:
                # A log need not end with a newline, and may quote the marks of another.
                if line.rstrip().endswith(log):
                    log, first = "", number + 1
                continue
            if line[0] in " \n":
                piece.write(line)
                continue
            line = line.removeprefix("\ufeff")  # joined files may each begin with one
            if line.startswith(_LOG_START):
                log = _LOG_END + line.removeprefix(_LOG_START).rstrip()
            if _ERROR.match(line):
                self.errors.append(ErrorLine(one_line(line), self._place(number)))
                piece.write("\n")
            elif told := _VERSION.match(line):
                self.version = told[1]
                piece.write("\n")
            elif _REMARK.match(line):
                piece.write("\n")
            elif log or _BREAK.match(line):
                yield _taken(piece), first
                piece, first, in_yaml = io.StringIO(), number + 1, False
            else:
                if in_yaml and line == "{\n":  # JSON, appended to the same file
                    yield _taken(piece), first
                    piece, first, in_yaml = io.StringIO(), number, False
                in_yaml = in_yaml or line.startswith("kind: ")
                piece.write(line)
        if log:
            cut = f"it ends inside a log, before {one_line(log, 120)}"
            self.errors.append(ErrorLine(cut, self._file.name))
        yield _taken(piece), first

    def _parsed(self, text: str, first: int) -> Iterator[Parsed]:
        _refuse_if_surely_too_large(text, self._place(first))
        values, end = json_values(text, _READING)
        yield from (Parsed(content, first + line) for content, line in values)
        if not _ANYTHING.search(text, end):
            return
        text, first = text[end:], first + text.count("\n", 0, end)
        try:
            if _STRICT_JSON.match(text):
                json.JSONDecoder(object_hook=len).raw_decode(text, len(text) - len(text.lstrip()))
        except json.JSONDecodeError as error:
            cut = error.msg.startswith("Unterminated") or not _ANYTHING.search(text, error.pos)
            problem = "the JSON seems to be cut short" if cut else error.msg
            raise self._unreadable(text, first, error.lineno - 1, problem) from error
        except (ValueError, RecursionError):
            pass  # too deep, or an endless number. YAML's parser finds the line.
        try:
            # kubectl prints no aliases. A fixed allowance would add up over an archive's files.
            reading = _READING._replace(max_aliased=ALIASED_A_CHARACTER * len(text))
            for content, line in yaml_values(text, reading):
                if isinstance(content, str):
                    raise self._unreadable(text, first, line, "this is not a Kubernetes object")
                yield Parsed(content, first + line)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line if error.problem_mark else 0
            cut = error.problem_mark is not None and error.problem_mark.index >= len(text.rstrip())
            problem = f"{error.problem}, so it seems to be cut short" if cut else str(error.problem)
            raise self._unreadable(text, first, line, problem) from error
        except yaml.reader.ReaderError as error:
            line = text.encode().count(b"\n", 0, error.position)
            problem = "it has a control character, such as a terminal's colour code"
            raise self._unreadable(text, first, line, problem) from error

    def _unreadable(self, text: str, first: int, line: int, problem: str) -> UsageError:
        if (fence := _INDENTED_FENCE.search(text)) and text.count("\n", 0, fence.start()) == line:
            return UsageError(
                f"{self._place(first + line)}: this Markdown fence is indented, so it may be part "
                "of an object. Give only what is between the fences."
            )
        stray = _STRAY.search(text)
        if stray and (at := text.count("\n", 0, stray.start())) <= line + 1:
            return UsageError(
                f"{self._place(first + at)}: {one_line(stray[0], 60)!r} is not part of kubectl's "
                "YAML or JSON. Remove that line."
            )
        if (space := text.find("\N{NO-BREAK SPACE}")) >= 0 and text.count("\n", 0, space) <= line:
            problem += "; it has no-break spaces, as text that is copied from a web page may"
        return UsageError(
            f"{self._place(first + line)}: {problem}. Give the dump as kubectl printed it."
        )


def over_limit(place: str, limit: int, what: str) -> UsageError:
    return UsageError(f"{place} takes the dump over the limit of {limit:,} {what}. {PART}")


def _refuse_if_surely_too_large(text: str, place: str) -> None:
    """Parsing would take minutes to find that out, and counting takes a second."""
    if text.count("\n- apiVersion: ") + text.count("\napiVersion: ") > MAX_OBJECTS:
        raise over_limit(place, MAX_OBJECTS, "objects")
    if max(text.count("\n"), sum(map(text.count, ",[{"))) > MAX_VALUES:
        raise over_limit(place, MAX_VALUES, "values")


def _taken(piece: io.StringIO) -> str:
    with piece:  # closing it frees its copy of the text
        return piece.getvalue()
