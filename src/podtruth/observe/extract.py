"""Raw API objects -> the values that their kinds keep, learning their private text on the way."""

import secrets

from podtruth.history.objects import Object
from podtruth.history.selectors import Json
from podtruth.kinds import KINDS, RECORDED
from podtruth.observe.secrets import Secrets
from podtruth.truth.keeping import Keeper


class Extractor(Keeper):
    def __init__(self, private: Secrets | None = None) -> None:
        super().__init__(secrets.token_bytes(16))
        self.secrets = private or Secrets()

    def __call__(self, kind: str, raw: Json) -> Object:
        if kind == "Pod":
            self.secrets.learn_pod(raw)
        elif kind in KINDS:  # no message quotes the private text of any other
            self.secrets.learn(raw)
        keep = RECORDED[kind].keep
        assert keep
        return keep(raw, self)
