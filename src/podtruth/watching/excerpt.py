"""The part of a watch's history that its findings are about."""

from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from podtruth.history.file import MAX_LINE_BYTES, parse_header, parse_records
from podtruth.history.records import AnyRecord, End, Gap, History, Note, Seen, Stall
from podtruth.history.steps import FOREVER
from podtruth.history.trimming import collapsed
from podtruth.watching.window import SPAN_SECONDS

MAX_RECORDS = 500_000


def excerpt(path: Path, suspects: Mapping[str, float], end: float) -> History:
    """Those namespaces, from a little before their first finding. The file is read as a stream."""
    start = min(suspects.values(), default=end) - SPAN_SECONDS
    blind: list[AnyRecord] = []  # these decide the verdict, whenever they were

    def wanted(records: Iterator[AnyRecord]) -> Iterator[AnyRecord]:
        for record in records:
            if isinstance(record, Gap) or (
                isinstance(record, Stall) and record.t - record.since > 1
            ):
                blind.append(record)
            elif not isinstance(record, Seen) or record.object.namespace in ("", *suspects):
                yield record

    with path.open("rb") as file:
        header = parse_header(file.readline(MAX_LINE_BYTES), str(path))
        stream = wanted(parse_records(file, str(path), FOREVER))
        records: list[AnyRecord] = []
        while len(records) < MAX_RECORDS and (batch := list(islice(stream, 50_000))):
            records = collapsed(records + batch, start)
        if next(stream, None) is not None:
            end = records[-1].t - header.budget
            records += [
                End(end),
                Gap(end, end, f"only the first {end:.0f} s could be judged whole"),
            ]
    places = ", ".join(sorted(suspects)) or "none"
    note = Note(end, f"this history holds only the namespaces with findings: {places}")
    return History(header, [*records, *blind, note])
