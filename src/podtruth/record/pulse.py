"""Health samples for one history: the observer's own stalls, and the canaries' answers."""

import io
import threading
from pathlib import Path
from typing import Literal

import msgspec

from podtruth import journal
from podtruth.history.records import Ignored, Probe, Stall
from podtruth.providers.interface import Cluster
from podtruth.record.recorder import Recorder

BEAT_SECONDS = 0.1


class Answer(msgspec.Struct, array_like=True):
    """A line of the canary's file. The monotonic clock is the same in every process."""

    controller: str
    sent: float
    answered: float
    ignored: Literal["overtaken", "idle"] | None = None  # if so, there is no answer by that time


def canary_file(cluster: Cluster) -> Path:
    return Path(cluster.state_dir) / "canary.jsonl"


def answered_since(cluster: Cluster, moment: float) -> set[str]:
    """The controllers that have answered their canary since a time on the monotonic clock."""
    answers = journal.read(canary_file(cluster), Answer, last=200)
    # An answer may still have been on its way when its controller ended.
    return {a.controller for a in answers if a.answered > moment + 0.5 and not a.ignored}


class Pulse:
    def __init__(self, recorder: Recorder, cluster: Cluster | None) -> None:
        """With no cluster there is no canary."""
        self._recorder = recorder
        self._answers = canary_file(cluster).open("rb") if cluster else io.BytesIO()
        self._answers.seek(0, 2)
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._beat, name="pulse", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()
        self._answers.close()

    def _beat(self) -> None:
        recorder, stopped = self._recorder, False
        last = recorder.now()
        while not stopped:
            stopped = self._stopped.wait(BEAT_SECONDS)
            due, last = last + BEAT_SECONDS, recorder.now()
            if last - due > BEAT_SECONDS:
                recorder.writer.append(Stall(last, round(due, 6)))
            for line in self._answers.readlines():
                try:
                    answer = msgspec.json.decode(line, type=Answer)
                except msgspec.DecodeError:  # a line caught half written reads as a slow probe
                    continue
                t, since = (round(x - recorder.origin, 4) for x in (answer.answered, answer.sent))
                if answer.ignored:
                    recorder.writer.append(Ignored(t, since, answer.controller, answer.ignored))
                else:
                    recorder.writer.append(Probe(t, since, answer.controller))
