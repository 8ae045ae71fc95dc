"""What a request to the API server is about, read from its method and address."""

import re
from typing import NamedTuple

_PATH = re.compile(
    r"(?P<object>/(?:api|apis/[^/]+)/[^/]+(?P<watch>/watch)?(?:/namespaces/(?P<namespace>[^/]+))?"
    r"/(?P<plural>[^/]+)(?:/(?P<name>[^/]+))?)(?:/(?P<subresource>[^/]+))?"
)
_VERBS = {"POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}


class Call(NamedTuple):
    verb: str  # empty for a plain read
    plural: str = ""
    namespace: str = ""
    name: str = ""
    subresource: str = ""
    object_path: str = ""

    @classmethod
    def of(cls, method: str, path: str, watch: str | None) -> "Call":
        if not (found := _PATH.fullmatch(path)):
            return cls("")
        watches = found["watch"] or (watch or "").lower() in ("true", "1")
        parts = (found[name] or "" for name in ("plural", "namespace", "name", "subresource"))
        plural, namespace, name, subresource = parts
        verb = "watch" if watches else _VERBS.get(method, "")
        return cls(verb, plural, namespace, name, subresource, found["object"])

    @property
    def writes(self) -> bool:
        return self.verb in _VERBS.values()

    def __str__(self) -> str:
        return f"{self.verb} {'/'.join(filter(None, (self.plural, self.name, self.subresource)))}"


def is_plural(plural: str, kind: str) -> bool:
    """Whether a resource is that of a kind, which may also be given as its resource."""
    word = kind.lower()
    return plural in (word, f"{word}s", f"{word}es", f"{word.removesuffix('y')}ies")
