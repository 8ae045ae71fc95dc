from datetime import datetime

from podtruth.providers.controller_manager import lines_about


def test_a_log_is_cut_to_the_namespace_and_the_refusals_of_its_time():
    def refused(stamp, name):
        return f'E{stamp}.5 7 job_controller.go:652] err="Job.batch \\"{name}\\" is invalid"\n'

    earlier, other = refused("1231 23:50:00", "batch"), refused("1231 23:59:59", "other")
    ours = [
        'I1231 23:59:58.1 7 event.go:389] "Event occurred" object="mine/batch"\n',
        refused("1231 23:59:59", "batch"),
        refused("0101 00:00:02", "batch"),
    ]
    since = datetime.fromisoformat("2025-12-31T23:59:57Z").timestamp()
    log = "".join([earlier, other, *ours])
    assert lines_about(log, "mine", {"batch", ""}, since, since + 5.2) == "".join(ours)
