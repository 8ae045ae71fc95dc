"""One file, or small folder, a kind. Each `KindModel` in one is found, and keyed by its name."""

from importlib import import_module
from pkgutil import iter_modules

from podtruth.model.kind import KindModel

_MODULES = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__))
_FOUND = (value for m in _MODULES for value in vars(m).values() if isinstance(value, KindModel))

RECORDED = {kind.name: kind for kind in sorted(_FOUND, key=lambda kind: kind.name != "Pod")}
KINDS = {
    name: kind for name, kind in RECORDED.items() if kind.status.fields
}  # those that are judged
WITH_PODS = tuple(name for name, kind in KINDS.items() if kind.controller.makes_pods)
