"""The changes that podtruth makes to a spec that it does not understand."""

import pytest

from podtruth.providers.terms import LackingError
from podtruth.scenario.convergence import other_sizes


def test_a_size_is_found_at_any_depth_and_only_its_field_is_changed():
    pools = [{"name": "hot", "replicas": 3, "disk": {"size": 16}}, {"name": "off", "replicas": 0}]
    spec = {"version": "5.8", "nodes": {"data": pools}}
    assert other_sizes(spec, 2) == {"nodes": {"data": [pools[0] | {"replicas": 5}, pools[1]]}}


def test_a_spec_with_no_size_is_not_scaled():
    with pytest.raises(LackingError, match="gives no size"):
        other_sizes({"size": 16, "replicas": True}, 2)
