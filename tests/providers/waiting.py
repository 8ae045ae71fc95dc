"""Waiting for something to happen, with a limit that only a broken product reaches."""

from collections.abc import Callable
from typing import TypeVar

from tenacity import Retrying, retry_if_result, stop_after_delay, wait_fixed

T = TypeVar("T")


def eventually(probe: Callable[[], T | None], seconds: float = 30) -> T:
    result = Retrying(
        retry=retry_if_result(lambda value: not value),
        wait=wait_fixed(0.02),
        stop=stop_after_delay(seconds),
        retry_error_callback=lambda _: None,
    )(probe)
    assert result, "it never happened"
    return result
