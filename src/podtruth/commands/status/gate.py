"""Waiting until a release is complete, in all of its namespaces at once."""

import re
import sys
import time
from collections.abc import Sequence

from podtruth.commands.status.answer import Answer, Report
from podtruth.commands.status.live import ROUND_SECONDS, Inquiry
from podtruth.text import one_line, printable

_MOST_LINES = 20  # at a time


def run(inquiries: Sequence[Inquiry], until: float | None) -> Report:
    """`until` is on the monotonic clock. Without it, the answer is that of now."""
    progress, timed_out = Progress(), False
    while True:
        if until is not None:
            timed_out = not _await(inquiries, until, progress)
        for inquiry in inquiries:
            inquiry.decide()
        if until is None or timed_out or _is_over(inquiries):  # it may have come undone meanwhile
            break
    reports = [inquiry.report() for inquiry in inquiries]
    return Report(
        workloads=tuple(one for report in reports for one in report.workloads),
        notes=tuple(dict.fromkeys(note for report in reports for note in report.notes)),
        timed_out=timed_out,
    )


def _is_over(inquiries: Sequence[Inquiry]) -> bool:
    """A Job that has failed will never be complete."""
    states = [one for inquiry in inquiries for one in inquiry.states]
    if any(one.reason == "failed" for one in states):
        return True
    blind = any(inquiry.trouble for inquiry in inquiries)
    return bool(states) and not blind and all(one.state == "complete" for one in states)


def _await(inquiries: Sequence[Inquiry], until: float, progress: "Progress") -> bool:
    while True:
        if _is_over(inquiries):
            for inquiry in inquiries:
                inquiry.catch_up()  # no gate opens on a watch that has fallen behind
            if _is_over(inquiries):
                return True
        if time.monotonic() >= until:
            return False
        progress.tell(inquiries)
        time.sleep(max(ROUND_SECONDS, sum(one.cost for one in inquiries)))  # recording comes first
        for inquiry in inquiries:
            inquiry.survey.start()
            inquiry.look_again()


class Progress:
    """Says on standard error what the gate waits for, whenever that changes."""

    def __init__(self) -> None:
        self._told: dict[str, str] = {}

    def tell(self, inquiries: Sequence[Inquiry]) -> None:
        lines = []
        for inquiry in inquiries:
            news = [one for one in inquiry.states if self._is_news(one)]
            for one in inquiry.redacted(news) if news else ():
                if one.state == "complete":
                    lines.append(f"{_name(one)} is complete")
                else:
                    lines.append(f"Waiting for {_name(one)} ({one.state}): {one.cause}")
            why = inquiry.trouble or ("" if inquiry.states else inquiry.emptiness())
            if why and self._told.get(inquiry.namespace) != why:
                lines.append(f"Waiting: {why}")
            self._told[inquiry.namespace] = why
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES:] = [f"and {len(lines) - _MOST_LINES} more"]
        for line in lines:
            print(printable(one_line(line, 1000)), file=sys.stderr, flush=True)

    def _is_news(self, one: Answer) -> bool:
        """One more second or one more crash is none. Nor is what was complete from the start."""
        if one.state == "complete":
            gist = ""
        elif one.state == "stuck":
            gist = f"stuck: {one.reason}"
        else:
            gist = re.sub(r"\d+ s\b", "", one.cause or one.state)
        before, self._told[_name(one)] = self._told.get(_name(one), ""), gist
        return gist != before


def _name(one: Answer) -> str:
    return f"{one.kind} {one.namespace}/{one.name}"
