"""Which tests are podtruth's."""

import pytest


def uses(item: pytest.Item, fixture: str) -> bool:
    """Whether a test uses our fixture of that name, rather than its own project's."""
    info = getattr(item, "_fixtureinfo", None)
    definitions = info.name2fixturedefs.get(fixture) if info else None
    return bool(definitions and definitions[-1].func.__module__ == "podtruth.plugin")
