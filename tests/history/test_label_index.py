"""The indexes miss no match, and spare the work of trying everything."""

import random

from podtruth.history.label_index import ByLabels, BySelector
from podtruth.history.objects import Requirement, selects
from podtruth.history.selectors import equalities


def test_every_match_is_a_candidate():
    draw = random.Random(1)

    def clause():
        operator = draw.choice(["In", "In", "NotIn", "Exists", "DoesNotExist"])
        return Requirement(draw.choice("abc"), operator, tuple(draw.choices("123", k=2)))

    labels = [{k: draw.choice("123") for k in draw.sample("abc", n % 4)} for n in range(60)]
    selectors = [tuple(clause() for _ in range(n % 3)) for n in range(200)]
    pods, owners = ByLabels(), BySelector()
    for n, own in enumerate(labels):
        pods.add(str(n), own, n)
    for n, selector in enumerate(selectors):
        owners.put(str(n), selectors[n - 1], n)
        owners.put(str(n), selector, n)
    for s, selector in enumerate(selectors):
        for p in (p for p, own in enumerate(labels) if selects(selector, own)):
            assert p in pods.candidates([selector])
            assert s in owners.candidates(labels[p])
    for n in range(len(selectors)):
        owners.remove(str(n))
    assert not owners


def test_a_label_that_all_share_does_not_make_all_candidates():
    labels = [{"release": "shop", "app": str(n)} for n in range(100)]
    pods, owners = ByLabels(), BySelector()
    for n, own in enumerate(labels):
        pods.add(str(n), own, n)
        owners.put(str(n), equalities(own), n)
    assert pods.candidates([equalities(labels[7])]) == [7]
    assert set(owners.candidates(labels[7])) <= {0, 7}
