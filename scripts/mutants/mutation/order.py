"""A pytest plugin that runs scenarios in the order given, where the suite would sort them."""

from collections.abc import Generator

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> Generator[None, None, None]:
    given = {item: index for index, item in enumerate(items)}
    yield
    # One that needs the cluster to itself waits for all the others, so it has to come last.
    items.sort(key=lambda item: (bool(item.get_closest_marker("alone")), given[item]))
