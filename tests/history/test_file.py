import pytest

from podtruth.errors import UsageError
from podtruth.history.file import MAX_LINE_BYTES, HistoryWriter, encode_history, read_history
from podtruth.history.records import End
from tests.story import Story, stateful_set

HISTORY = stateful_set(Story(), 2).history(10)
BYTES = encode_history(HISTORY)


def read(tmp_path, content):
    (tmp_path / "h.jsonl").write_bytes(content)
    return read_history(tmp_path / "h.jsonl")


def test_each_record_is_on_disk_as_soon_as_it_is_appended(tmp_path):
    writer = HistoryWriter(tmp_path / "h.jsonl", HISTORY.header)
    for record in HISTORY.records:
        writer.append(record)
    assert read_history(tmp_path / "h.jsonl") == HISTORY
    writer.close()


def test_a_full_disk_is_remembered_and_leaves_no_end(tmp_path):
    (tmp_path / "h.jsonl").symlink_to("/dev/full")
    writer = HistoryWriter(tmp_path / "h.jsonl", HISTORY.header)
    writer.append(End(1))
    writer.close()
    assert (writer.error.strerror, writer.history.records) == ("No space left on device", [])


def test_a_line_cut_short_by_a_kill_is_dropped(tmp_path):
    assert read(tmp_path, BYTES[:-5]).records == HISTORY.records[:-1]


def test_a_history_saved_on_windows_reads_the_same(tmp_path):
    assert read(tmp_path, b"\xef\xbb\xbf" + BYTES.replace(b"\n", b"\r\n") + b"\r\n") == HISTORY


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a podtruth history"),
        (b"\xff\xfe\x00", "not a podtruth history"),
        (b'{"format": 1, "scenarios": []}\n', "not a podtruth history"),
        (BYTES.replace(b'"format":', b'"format":9'), "Upgrade podtruth"),
        (BYTES.replace(b"1.34.3", b"soon"), "line 1"),
        (BYTES.replace(b'"ordered":true', b'"ordered":7'), "line 2"),
        (BYTES + b'{"x":' + b"[" * 100_000 + b"\n", "not a history record"),
        (BYTES + b"x" * (MAX_LINE_BYTES + 1), "over 1 MiB"),
    ],
    ids=["empty", "binary", "results", "newer", "version", "damaged", "nested", "long"],
)
def test_anything_else_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path, content)
