"""Following one collection: list, watch, resume, and list again when resuming is refused."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress

import msgspec
import urllib3

from podtruth.history.selectors import Json
from podtruth.kube.client import Api, ApiError, Listing, transport_errors

# The server ends each watch after this long, so a connection that is silent for longer is dead.
WATCH_SECONDS = 60
RETRY_SECONDS = 0.2


class Watch:
    """Delivers every change to a collection, in order, from a thread of its own.

    `on_list` gets the first listing, and another whenever changes were lost. `on_change` gets an
    object and whether it is gone. `on_error` hears of each failure before the watch tries again,
    and ends the watch by returning False. `on_open` hears of each stream that begins.
    """

    def __init__(
        self,
        api: Api,
        path: str,
        *,
        on_list: Callable[[Listing], None],
        on_change: Callable[[Json, bool], None],
        on_error: Callable[[ApiError], bool] = lambda _: True,
        on_open: Callable[[], None] = lambda: None,
        **query: str,
    ) -> None:
        self._api, self._path, self._query = api, path, query
        self._on_list, self._on_change, self._on_error = on_list, on_change, on_error
        self._on_open = on_open
        self._changes_only = False
        self._version = ""
        self._stopped = threading.Event()
        self._response: urllib3.BaseHTTPResponse | None = None
        self._thread = threading.Thread(target=self._follow, name=f"watch {path}", daemon=True)

    def start(self, *, changes_only: bool = False) -> "Watch":
        """List in the caller's thread, so that a refusal raises here, then watch.

        With `changes_only`, nothing is ever listed: it delivers the changes from now on.
        """
        self._changes_only = changes_only
        self._list()
        self._thread.start()
        return self

    def stop(self) -> None:
        self._stopped.set()
        if response := self._response:
            with suppress(OSError, ValueError, RuntimeError):  # it has ended by itself
                response.shutdown()
        if self._thread.is_alive():
            self._thread.join(timeout=2)

    def _list(self) -> None:
        if self._changes_only:
            page = self._api.get(self._path, limit="1", **self._query)
            self._version = page["metadata"]["resourceVersion"]
            return
        listing = self._api.list(self._path, **self._query)
        self._on_list(listing)
        self._version = listing.version

    def _follow(self) -> None:
        while not self._stopped.is_set():
            pause = RETRY_SECONDS
            try:
                if not self._version:
                    self._list()
                for event in self._events():
                    self._deliver(event["type"], event["object"])
            except ApiError as error:
                if self._stopped.is_set() or not self._on_error(error):
                    return
                if error.status == 410:
                    self._version = ""
                pause = max(pause, error.retry_after)
            except (
                Exception
            ) as error:  # if this thread died, what it last saw would look like a lie
                self._on_error(
                    ApiError(410, f"podtruth failed on an object: {type(error).__name__}")
                )
                self._version, pause = "", 5 * RETRY_SECONDS
            self._stopped.wait(pause)

    def _deliver(self, change: str, raw: Json) -> None:
        if change == "ERROR":
            raise ApiError(raw.get("code", 500), raw.get("message", "the watch failed"))
        if change != "BOOKMARK":
            self._on_change(raw, change == "DELETED")
        self._version = raw["metadata"]["resourceVersion"]

    def _events(self) -> Iterator[Json]:
        query = self._query | {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "resourceVersion": self._version,
            "timeoutSeconds": str(WATCH_SECONDS),
        }
        response = self._api.open("GET", self._path, query=query, read_seconds=WATCH_SECONDS + 10)
        self._response = response
        try:
            if self._stopped.is_set():
                return
            self._on_open()
            unfinished = b""
            with transport_errors():
                for chunk in response.stream(None):
                    *lines, unfinished = (unfinished + chunk).split(b"\n")
                    yield from (msgspec.json.decode(line) for line in lines if line)
        finally:
            response.close()
            response.release_conn()
