"""A scenario starts when there is a seat for it, or CPU to spare."""

from contextlib import ExitStack

from podtruth.session.turns import SEATS, turn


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
