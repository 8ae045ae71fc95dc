"""How much a known bug can account for."""

from typing import NamedTuple


class Caps(NamedTuple):
    size: int  # the largest error; 0 for a finding that has no numbers
    seconds: float  # the longest lag
