"""A scenario starts when there is a seat for it, or CPU to spare."""

from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack

from podtruth.scenario.session.turns import SEATS, last_turn, turn


def seated(folder, count):
    def unasked():
        raise AssertionError("a free seat does not depend on the load")

    stack = ExitStack()
    for _ in range(count):
        stack.enter_context(turn(folder, alone=False, busy=unasked))
    return stack


def test_one_more_waits_until_the_machine_has_room(tmp_path):
    looks = [True, True, False, "never asked"]
    with seated(tmp_path, SEATS), turn(tmp_path, alone=False, busy=lambda: looks.pop(0)):
        assert looks == ["never asked"]


def test_on_a_machine_that_stays_busy_it_takes_the_next_free_seat(tmp_path):
    looks = []
    with seated(tmp_path, SEATS - 1), seated(tmp_path, 1) as last:

        def busy():
            looks.append(True)
            if len(looks) == 3:
                last.close()
            return True

        with turn(tmp_path, alone=False, busy=busy):
            assert len(looks) == 3


def test_the_last_turn_lets_the_others_pass_and_then_runs_alone(tmp_path):
    ran = []

    def last():
        with last_turn(tmp_path):
            ran.append("last")

    with ThreadPoolExecutor() as pool, seated(tmp_path, 1):
        waiting = pool.submit(last)
        assert not wait([waiting], timeout=0.2).done
        with seated(tmp_path, 1):
            ran.append("latecomer")
    assert ran == ["latecomer", "last"]
