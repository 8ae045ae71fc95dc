"""Dumps that kubectl printed, and what `podtruth status` answers about them."""

import gzip
import io
import json
from contextlib import redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import yaml

from podtruth.commands import status
from podtruth.commands.arguments import parser

DUMPS = Path(__file__).parent / "dumps"
SHOP = {"web": "complete", "db": "complete", "big": "stuck"}


class Said(NamedTuple):
    code: int
    workloads: dict
    notes: str

    @property
    def states(self):
        return {name: one["state"] for name, one in self.workloads.items()}

    @property
    def doubted(self):
        return [name for name, one in self.workloads.items() if one["undecided"] or one["findings"]]


def sample(name):
    return gzip.decompress((DUMPS / f"{name}.gz").read_bytes())


def items(name):
    return yaml.load(sample(name), yaml.CSafeLoader)["items"]


def one_of(objects, kind, name):
    return next(o for o in objects if (o["kind"], o["metadata"]["name"]) == (kind, name))


def listed(objects):
    return json.dumps({"apiVersion": "v1", "items": objects, "kind": "List"}, indent=4).encode()


def status_from(*sources):
    options = parser().parse_args(["status", "-A", "-o", "json", "--from", *map(str, sources)])
    # The command's signal handlers and garbage collection are not for pytest's process.
    own_process = mock.patch.multiple(status, on_ending=mock.DEFAULT, gc=mock.DEFAULT)
    with own_process, redirect_stdout(io.StringIO()) as printed:
        code = status.main(options)
    report = json.loads(printed.getvalue())
    return Said(code, {one["name"]: one for one in report["workloads"]}, "\n".join(report["notes"]))


def status_of(folder, *contents):
    paths = [folder / f"dump-{number}" for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    return status_from(*paths)
