"""Starting to record a cluster that podtruth only reads, with an account that may lack rights."""

from podtruth.errors import PodtruthError
from podtruth.kube.client import ApiError
from podtruth.record.recorder import Recorder


def start_reading(recorder: Recorder) -> None:
    try:
        recorder.start()
    except ApiError as error:
        remedy = "Grant it list and watch on pods, or give -n a namespace where it has them."
        raise PodtruthError(
            f"Cannot list pods: {error}. {remedy if error.status == 403 else 'Try again.'}"
        ) from error
