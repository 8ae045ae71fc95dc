"""Asking the API server for its version: this finds outages and upgrades, and reads its clock."""

import threading

from podtruth.errors import PodtruthError
from podtruth.history.records import Gap, Upgrade
from podtruth.kube.client import Api
from podtruth.providers.existing.connection import server_version
from podtruth.record.recorder import Recorder

# Not a whole number, so that the answers' whole-second dates come to bound the clock closely.
BEAT_SECONDS = 1.37
# The controllers lost the server too, and their watches back off for up to this long.
RECOVERY_SECONDS = 30.0


class Heartbeat:
    def __init__(self, api: Api, recorder: Recorder, version: str) -> None:
        self._api, self._recorder, self._version = api, recorder, version
        self._answered = recorder.now()
        self.trouble: str | None = None
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._beat, name="heartbeat", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()

    def _beat(self) -> None:
        append, now = self._recorder.writer.append, self._recorder.now
        while not self._stopped.wait(BEAT_SECONDS):
            try:
                version = server_version(self._api)
            except PodtruthError as error:
                self.trouble = str(error.__cause__ or error)
                continue
            if self.trouble:
                reason = "the API server could not be reached for a time"
                append(Gap(now() + RECOVERY_SECONDS, self._answered, reason))
            if version != self._version:
                append(Upgrade(now(), version))
            self._version, self._answered, self.trouble = version, now(), None
