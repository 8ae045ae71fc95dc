"""The processes that run programs side by side."""

import itertools
import multiprocessing
import os
import signal
import threading
from concurrent.futures import Future, ProcessPoolExecutor
from pathlib import Path

from podtruth.commands.explore.program import Program
from podtruth.commands.explore.trial import Order, Outcome, run_trial
from podtruth.scenario.session.settings import Briefing


class Workers:
    def __init__(
        self, briefing: Briefing, count: int, *, ignore_catalogue: bool, delete_namespaces: bool
    ) -> None:
        self.count = count
        self._briefing, self._terms = briefing, (ignore_catalogue, delete_namespaces)
        self._numbers = itertools.count(1)
        # Forked from a process with no threads, which has paid for the imports once.
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([__name__])
        self._pool = ProcessPoolExecutor(count, context, initializer=_prepare)

    def start(self, program: Program, *, alone: bool = False) -> Future[Outcome]:
        folder = Path(self._briefing.cluster.state_dir, "trials")
        history = folder / f"trial-{next(self._numbers)}.jsonl"
        order = Order(self._briefing, program, history, *self._terms, alone)
        return self._pool.submit(run_trial, order)

    def stop(self) -> None:
        for worker in multiprocessing.active_children():
            worker.kill()
        self._pool.shutdown(cancel_futures=True)


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    threading.Thread(target=_end_with_the_search, daemon=True).start()


def _end_with_the_search() -> None:
    """To the kernel our parent is the fork server, which lives for as long as we do."""
    if search := multiprocessing.parent_process():
        search.join()
        os._exit(1)
