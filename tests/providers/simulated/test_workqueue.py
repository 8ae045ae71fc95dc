import threading

from podtruth.kube.client import ApiError
from podtruth.providers.simulated.workqueue import WorkQueue


def test_a_slow_key_and_a_failing_key_hold_up_nothing() -> None:
    refusals = [409, 500]
    entered, release, recovered = threading.Event(), threading.Event(), threading.Event()
    slow_calls = []

    def work(key: str) -> None:
        if key == "slow":
            slow_calls.append(key)
            entered.set()
            release.wait()
        elif refusals:
            raise ApiError(refusals.pop(), "refused")
        else:
            recovered.set()

    queue = WorkQueue(work, workers=2)
    queue.start()
    queue.add("slow")
    assert entered.wait(30)
    queue.add("slow")
    queue.add("failing")
    assert recovered.wait(30)
    assert slow_calls == ["slow"]
    entered.clear()
    release.set()
    assert entered.wait(30)
