"""`podtruth kinds`: what is judged, and the permissions that it takes. It contacts no cluster."""

import argparse
from itertools import groupby
from textwrap import fill

from rich.console import Console

from podtruth.history.records import Served
from podtruth.model.custom.belonging import Selected
from podtruth.model.custom.convention import SHAPE
from podtruth.model.custom.definitions import read_kinds
from podtruth.model.custom.kind import Kind
from podtruth.model.custom.lookup import recorded_as
from podtruth.model.custom.sources import offers
from podtruth.model.fields import Phase
from podtruth.model.kind import KindModel
from podtruth.model.kinds import KINDS, RECORDED
from podtruth.report.terminal import plain


def main(options: argparse.Namespace) -> int:
    console = Console(highlight=False, soft_wrap=True)

    def detail(text: str) -> None:
        console.print(
            plain(fill(text, console.width, initial_indent="  ", subsequent_indent="    "))
        )

    customs = offers(read_kinds(options.kinds or ())).values()
    described = [
        (kind.key, kind.status.about, kind.status.fields, _reads(kind)) for kind in KINDS.values()
    ]
    for offer in customs:
        kind = recorded_as(Served(t=0, kind=offer.kind.key), offer)
        stated = {
            name: meaning
            for name, meaning in kind.fields.items()
            if name in offer.kind.fields or not isinstance(meaning, Phase)
        }
        described.append((kind.key, f"{_pods(kind)} Defined by {offer.source}.", stated, ""))
    for key, about, meanings, reads in described:
        console.print(plain(key, "bold"))
        lines = {"Pods": about}
        by_type = sorted(meanings.items(), key=lambda item: type(item[1]).__name__)
        for sort, fields in groupby(by_type, key=lambda item: type(item[1]).__name__):
            lines[sort] = ", ".join(name for name, _ in fields)
        if reads:
            lines["Reads"] = reads
        for label, text in lines.items():
            detail(f"{label}: {text}")
    usual = ", ".join(SHAPE)
    console.print(plain("Any other custom resource that owns pods", "bold"))
    detail(f"Where it has them: {usual}, and the field that its scale subresource names")
    detail("A phase, a state or a condition that says Running, Ready, Available or Pending")
    return 0


def _reads(kind: KindModel) -> str:
    others = (RECORDED[other].resource.plural for other in kind.status.reads if other != kind.name)
    return ", ".join([kind.resource.qualified, *others])


def _pods(kind: Kind) -> str:
    pods = kind.pods
    if isinstance(pods, Selected):
        which = f"Those selected by {' and '.join(filter(None, (pods.selector, pods.labels)))}"
    elif pods.through is None:
        which = "Those that it owns, by any route"
    else:
        route = f"through a {' or '.join(pods.through)}" if pods.through else "directly"
        which = f"Those that it owns {route}"
    return f"{which}. Terminating: {kind.terminating}. Finished: {kind.finished}."
