"""A web server of release files: reading a short one, and downloading a checked one."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.request import urlopen

from rich.console import Console

from podtruth.errors import PodtruthError, UsageError
from podtruth.providers.binaries.progress import download_progress
from podtruth.text import one_line

STALL_SECONDS = 60
MAX_TEXT_BYTES = 1 << 16
PIECE_BYTES = 1 << 18


class MirrorError(PodtruthError):
    """The mirror gave no usable answer."""


class AbsentError(MirrorError):
    """The mirror answered that it has no such file."""


class Mirror(NamedTuple):
    variable: str
    default: str

    @property
    def address(self) -> str:
        address = os.environ.get(self.variable) or self.default
        if not re.fullmatch(r"https?://[^\s@?#]+", address):
            raise UsageError(
                f"{self.variable} is not a plain http:// or https:// address. Set it to one "
                "without a password or a query, or unset it."
            )
        return address.rstrip("/")

    def text(self, path: str) -> str:
        with self._errors(path), self._open(path) as response:
            return response.read(MAX_TEXT_BYTES).decode(errors="replace")

    def download(self, path: str, sha256: str, target: Path, title: str, console: Console) -> None:
        digest = hashlib.sha256()
        with self._errors(path):
            response = self._open(path)
        # Only reading is the mirror's fault: a failed write is the cache's.
        with (
            response,
            target.open("wb") as file,
            download_progress(console, title, response.length) as on_piece,
        ):
            while True:
                with self._errors(path):
                    piece = response.read(PIECE_BYTES)
                    if not piece and response.length:
                        raise ConnectionError("the download was cut short")
                if not piece:
                    break
                file.write(piece)
                digest.update(piece)
                on_piece(len(piece))
        if digest.hexdigest() != sha256.lower():
            raise PodtruthError(
                f"{self.address}/{path} does not match its SHA-256 checksum, so it was discarded. "
                f"Try again; if that repeats, suspect a proxy in between, or {self.variable}."
            )

    def error(self, path: str, cause: object, sort: type[MirrorError] = MirrorError) -> MirrorError:
        return sort(
            f"Cannot download {self.address}/{path}: {one_line(str(cause), 200)}. Check the "
            f"network and HTTPS_PROXY, or set {self.variable} to a mirror."
        )

    def _open(self, path: str) -> HTTPResponse:
        response: HTTPResponse = urlopen(f"{self.address}/{path}", timeout=STALL_SECONDS)
        return response

    @contextmanager
    def _errors(self, path: str) -> Iterator[None]:
        try:
            yield
        except HTTPError as error:
            error.close()
            sort = AbsentError if error.code == 404 else MirrorError
            raise self.error(path, f"HTTP status {error.code}", sort) from error
        except (OSError, HTTPException, ValueError) as error:
            raise self.error(path, getattr(error, "reason", error)) from error
