"""Quantities mean what the Kubernetes client takes them to."""

import math

import pytest
from kubernetes.utils.quantity import parse_quantity

from podtruth.model.cost import thousandths


@pytest.mark.parametrize("unit", [*"num kMGTPE", *(f"{x}i" for x in "KMGTPE"), "e3", "E-2"])
@pytest.mark.parametrize("number", ["0", "1.5", "129"])
def test_a_quantity(number, unit):
    quantity = number + unit.strip()
    assert thousandths(quantity) == math.ceil(parse_quantity(quantity) * 1000)
