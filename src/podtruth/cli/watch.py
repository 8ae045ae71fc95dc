"""`podtruth watch`: is status lying in this cluster right now? It only gets, lists and watches."""

import argparse
import signal
import sys
import threading
import time
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from pathlib import Path

from msgspec.structs import replace
from rich.console import Console

from podtruth.api.client import Api, ApiError
from podtruth.clusters.existing.connection import (
    check_namespace,
    named_kubeconfig,
    server_version,
    sort_of_nodes,
)
from podtruth.errors import PodtruthError, UsageError
from podtruth.history.file import HistoryWriter, encode_history, read_history
from podtruth.history.recorder import Recorder
from podtruth.history.records import ClusterInfo, Header
from podtruth.history.secrets import Secrets
from podtruth.judging.result import Results, ScenarioResult, exit_code
from podtruth.known.own import read_known
from podtruth.options import merged_gates
from podtruth.report.evidence import UNFINISHED, draw, judged, publish
from podtruth.report.folder import ResultsFolder, history_path
from podtruth.report.terminal import plain, print_summary
from podtruth.rules.finding import Finding, duration
from podtruth.scenario.pulse import Pulse
from podtruth.text import one_line
from podtruth.watching.excerpt import excerpt
from podtruth.watching.heartbeat import Heartbeat
from podtruth.watching.live import Live
from podtruth.watching.window import Windows

ROUND_SECONDS = 0.5
# A longer history is not read back whole, so that memory does not grow with the watch.
WHOLE_BYTES = 32 << 20


def main(options: argparse.Namespace) -> int:
    console = Console(highlight=False, soft_wrap=True)
    known = read_known(options.known or ())
    with Api(_kubeconfig(options.kubeconfig), options.context) as api:
        header = replace(_header(api, options), known=known)
        with ResultsFolder(options.out) as folder:
            path = folder.path / history_path(header.scenario)
            folder.clear()
            unfinished = ScenarioResult(
                id=header.scenario, verdict="inconclusive", reasons=(UNFINISHED,)
            )
            results = Results(
                cluster=header.cluster, strict=options.strict, scenarios=(unfinished,)
            )
            publish(folder, results)
            recorder = Recorder(api, HistoryWriter(path, header), Secrets())
            suspects = _observe(api, recorder, console, options.duration)
            results = replace(results, scenarios=(_conclude(folder, path, suspects, recorder),))
            publish(folder, results)
            print_summary(console, results, folder.path)
    return exit_code(results.scenarios, options.strict)


def _kubeconfig(given: str | None) -> str:
    """Reading harms nothing, so kubectl's own default will do."""
    default = Path.home() / ".kube" / "config"
    if not (found := named_kubeconfig(given)) and not default.is_file():
        raise UsageError(f"There is no {default}. Name a kubeconfig with --kubeconfig.")
    return found or str(default)


def _header(api: Api, options: argparse.Namespace) -> Header:
    running = server_version(api)
    if options.namespace is not None:
        check_namespace(api, options.namespace)
    gates = merged_gates(options.feature_gates)
    return Header(
        podtruth=version("podtruth"),
        scenario=f"watch {options.namespace or 'all namespaces'}",
        promise="Every workload's status tells the truth about its pods.",
        cluster=ClusterInfo(
            provider="existing", version=running, nodes=sort_of_nodes(api), feature_gates=gates
        ),
        namespace=options.namespace or "",
        started=datetime.now(UTC).isoformat(timespec="milliseconds"),
        budget=options.budget,
        passive=True,
    )


def _observe(api: Api, recorder: Recorder, console: Console, seconds: float) -> dict[str, float]:
    header = recorder.writer.history.header
    began = datetime.now()

    def say(t: float, label: str, style: str, text: str) -> None:
        clock = (began + timedelta(seconds=t)).strftime("%H:%M:%S")
        console.print(plain(clock, "dim"), plain(f"{label:9}", style), plain(one_line(text)))

    def opened(finding: Finding) -> None:
        text = finding.message.rpartition(", for ")[0] or finding.message
        text += f" (known: {finding.known})" if finding.known else ""
        say(finding.start, "WRONG", "yellow" if finding.known else "bold red", text)

    def closed(finding: Finding, t: float) -> None:
        subject = f"{finding.kind} {finding.name}: {finding.field}"
        place = "" if header.namespace else f"{finding.namespace}: "
        say(t, "RECOVERED", "green", f"{place}{subject}, after {duration(t - finding.start)}")

    windows = Windows(header)
    live = Live(windows, opened, closed)
    _start(recorder)
    stopped = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopped.set())
    pulse, heartbeat = Pulse(recorder, None), Heartbeat(api, recorder, header.cluster.version)
    print("watching", file=sys.stderr, flush=True)

    until, pause, trouble = recorder.now() + seconds, 0.0, None
    while not stopped.wait(min(pause, until - recorder.now())) and recorder.now() < until:
        if error := recorder.writer.error:
            raise PodtruthError(f"Cannot write the history: {error.strerror}. Free some space.")
        if bool(trouble) != bool(trouble := heartbeat.trouble):
            say(recorder.now(), "BLIND" if trouble else "BACK", "magenta", trouble or "it answers")
        start = time.monotonic()
        windows.add(recorder.writer.take(), recorder.now())
        if not trouble:
            live.round(recorder.now())
        pause = max(ROUND_SECONDS, 3 * (time.monotonic() - start))  # recording comes first

    signal.signal(signal.SIGINT, signal.default_int_handler)
    end = recorder.drain()
    heartbeat.stop()
    pulse.stop()
    recorder.stop(end)
    windows.add(recorder.writer.take(), end)
    live.round(end, everywhere=True)
    return live.suspects


def _start(recorder: Recorder) -> None:
    try:
        recorder.start()
    except ApiError as error:
        remedy = "Grant it list and watch on pods, or give -n a namespace where it has them."
        raise PodtruthError(
            f"Cannot list pods: {error}. {remedy if error.status == 403 else 'Try again.'}"
        ) from error
    if recorder.unreadable:
        kinds = ", ".join(recorder.unreadable)
        print(f"Left out, since this account may not list them: {kinds}", file=sys.stderr)


def _conclude(
    folder: ResultsFolder, path: Path, suspects: dict[str, float], recorder: Recorder
) -> ScenarioResult:
    """A bundle gets posted, so with findings the history is cut down to their namespaces too."""
    everywhere = not recorder.writer.history.header.namespace
    if path.stat().st_size > WHOLE_BYTES or (suspects and everywhere):
        history = excerpt(path, suspects, recorder.now())
        path.rename(path.with_name("whole-history.jsonl"))
        folder.write(str(path.relative_to(folder.path)), encode_history(history))
    else:
        history = read_history(path)
    return draw(folder.path, history, *judged(history))
