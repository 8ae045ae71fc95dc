"""The `KindModel` by which an object in a history is judged, and what is left out of it."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from msgspec.structs import replace

from podtruth.history.objects import Custom, Object
from podtruth.history.records import Fault, Served
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER
from podtruth.model.controller import ControllerModel
from podtruth.model.custom.convention import completed, is_unambiguous
from podtruth.model.custom.keeping import inputs, keep, path_of_field
from podtruth.model.custom.kind import Kind
from podtruth.model.custom.slips import NOT_SERVED, Slip, slips
from podtruth.model.custom.sources import SHIPPED, USER, Offer, offers
from podtruth.model.custom.truth import creating, truth
from podtruth.model.kind import KindModel, ResourceModel, StatusModel
from podtruth.model.kinds import RECORDED, WITH_PODS
from podtruth.text import plural

__all__ = ["NOT_SERVED", "judged_as", "kind_of", "omissions", "recorded_as", "recorded_kind"]

_USUAL_WAIT = Kind().min_ready  # which a kind need not have


class Omission(NamedTuple):
    what: str
    reason: str
    blinds: bool = False  # somebody asked for it, so no run may pass without it
    kind: str = ""  # whose definition is at fault, if one is


def kind_of(life: Life[Object], replay: Replay) -> KindModel:
    return RECORDED.get(life.first.kind) or replay.remembered(_custom, life)


def recorded_as(served: Served, offer: Offer | None) -> Kind:
    name, _, group = served.kind.partition(".")
    return completed(offer.kind if offer else Kind(group=group, name=name), served)


def recorded_kind(life: Life[Custom], replay: Replay) -> Kind:
    """With every field that it may have."""
    key = life.first.kind
    return recorded_as(_last(key, replay), offers(replay.header.kinds).get(key))


def judged_as(life: Life[Custom], replay: Replay) -> Kind:
    """With only the fields that are judged."""
    return _of(life.first.kind, replay).kind


def omissions(replay: Replay) -> Iterator[Omission]:
    for slip in replay.indexed(slips):
        what = f"{slip.kind}.{slip.fields[0]}" if slip.fields else plural(slip.kind)
        yield Omission(what, slip.text, blinds=True, kind=slip.kind)
    outages = [(fault.since, fault.t) for fault in replay.records(Fault) if fault.outage]
    for key, records in replay.served.items():
        offer = offers(replay.header.kinds).get(key)
        asked = bool(offer and offer.source == USER)
        # Nothing is written while the API server is away, so nothing is missed.
        missed = (
            r for r in records if r is records[-1] or not any(a <= r.t <= b for a, b in outages)
        )
        for trouble in dict.fromkeys(filter(None, (record.trouble for record in missed))):
            sometimes = ", for a time" * any(not record.trouble for record in records)
            blinds = bool(asked or sometimes) and NOT_SERVED != trouble == records[-1].trouble
            yield Omission(plural(key), trouble + sometimes, blinds)
        yield from _of(key, replay).left_out
    for key, offer in offers(replay.header.kinds).items():
        if offer.source == USER and key not in replay.served:
            yield Omission(plural(key), "they were not recorded; record again with this definition")


def _custom(life: Life[Object], replay: Replay) -> KindModel:
    return _of(life.first.kind, replay).model


class _Judged(NamedTuple):
    kind: Kind
    model: KindModel
    left_out: list[Omission]


def _last(key: str, replay: Replay) -> Served:
    return replay.served.get(key, [Served(t=0, kind=key)])[-1]


def _of(key: str, replay: Replay) -> _Judged:
    own = tuple(slip for slip in replay.indexed(slips) if slip.kind == key)
    return _judged(_last(key, replay), offers(replay.header.kinds).get(key), own)


@lru_cache(maxsize=256)
def _judged(served: Served, offer: Offer | None, slipped: tuple[Slip, ...]) -> _Judged:
    kind, key = recorded_as(served, offer), served.kind
    fields, left_out = {}, []
    why_not = "their status has no field whose meaning is known; define one with --kinds"
    if served.package and (not offer or offer.source not in (served.package, USER)):
        why_not = f"the package {served.package} defines them; install it, or give --kinds"
        left_out.append(Omission(plural(key), why_not, blinds=True, kind=key))
    elif any(not slip.fields for slip in slipped):
        why_not = "their definition has a mistake"
    elif not (offer or served.owns_pods):
        why_not = "none of them was seen to own a pod; say which pods are theirs with --kinds"
    else:
        withheld = {name for slip in slipped for name in slip.fields}
        for name, meaning in kind.fields.items():
            if name in withheld:
                continue
            stated = bool(offer and name in offer.kind.fields)
            asked = stated and bool(offer and offer.source != SHIPPED)
            needed = {path_of_field(name, meaning), *inputs(kind, meaning)}
            if not (stated or is_unambiguous(name, meaning, served)) or not served.kept:
                continue
            if missing := needed.difference(served.kept):
                reason = f"{min(missing)} was not recorded; record again with this definition"
                left_out.append(Omission(f"{key}.{name}", reason, asked, key))
            elif stated and (pruned := needed.intersection(served.pruned) - {_USUAL_WAIT}):
                reason = f"its CRD's schema has no {min(pruned)}; correct the definition"
                left_out.append(Omission(f"{key}.{name}", reason, asked, key))
            else:
                fields[name] = meaning
        nested = {name.partition(".")[0] for name in fields}
        told = {omission.what for omission in left_out}
        listed = (name for name in served.written if "." not in name and name not in withheld)
        others = [f"{key}.{name}" for name in listed if name not in (*fields, *nested)]
        if others := [name for name in others if name not in told]:
            left_out.append(Omission(", ".join(others), "no definition says what that counts"))
    kind = replace(kind, fields=fields)
    return _Judged(kind, _model(kind, why_not), left_out)


def _model(kind: Kind, why_not: str) -> KindModel:
    return KindModel(
        ResourceModel(
            record=Custom, keep=lambda raw, _: keep(kind, raw), group=kind.group, name=kind.name
        ),
        StatusModel(
            fields=kind.fields,
            truth=partial(truth, kind),
            pods=kind.pods,
            reads=("Pod", *WITH_PODS),
            why_not=why_not,
        ),
        ControllerModel(
            makes_pods=True,
            creating=partial(creating, kind),
            counts_own_steps=True,
            through=("ReplicaSet",),  # whose canary stands in for the one that an operator lacks
            pods_a_sync=FOREVER,
        ),
    )
