"""Asking again until the answer is yes."""

from collections.abc import Callable

from tenacity import Retrying, retry_if_not_result, stop_after_delay, wait_fixed


def wait_until(test: Callable[[], object], *, every: float, seconds: float) -> bool:
    """Whether it came true in time."""
    retrying = Retrying(
        retry=retry_if_not_result(bool),
        wait=wait_fixed(every),
        stop=stop_after_delay(seconds),
        retry_error_callback=lambda _: False,
    )
    return bool(retrying(test))
