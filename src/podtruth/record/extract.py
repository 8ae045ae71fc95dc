"""Raw API objects -> the values that their kinds keep, learning their private text on the way."""

import secrets

from msgspec.structs import replace

from podtruth.history.objects import Object
from podtruth.history.selectors import Json
from podtruth.model.keeping import Keeper
from podtruth.model.kinds import KINDS, RECORDED
from podtruth.record.secrets import Secrets


class Extractor(Keeper):
    def __init__(self, private: Secrets | None = None) -> None:
        super().__init__(secrets.token_bytes(16))
        self.secrets = private or Secrets()
        self._shows_messages = private is not None  # to somebody, if it keeps them verbatim

    def __call__(self, kind: str, raw: Json) -> Object:
        keep = RECORDED[kind].resource.keep
        if self.verbatim:
            if self._shows_messages and (kind == "Pod" or kind in KINDS):
                # Not its annotations: kubectl's holds every name and image that a message may give.
                self.secrets.learn(raw.get("spec"))
            kept = keep(raw, self)
            finalizers = tuple(raw["metadata"].get("finalizers") or ()) if kept.deleting else ()
            return replace(kept, finalizers=finalizers) if finalizers else kept
        if kind == "Pod":
            self.secrets.learn_pod(raw)
        elif kind in KINDS:  # no message quotes the private text of any other
            self.secrets.learn(raw)
        return keep(raw, self)
