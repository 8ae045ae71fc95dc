import queue
import time
from collections.abc import Iterator
from pathlib import Path

import pytest

from podtruth.errors import UsageError
from podtruth.kube.client import Api, ApiError
from podtruth.kube.resources import path_of
from podtruth.kube.watch import Watch
from podtruth.providers.interface import Cluster

MAPS = path_of("ConfigMap", "default")


@pytest.fixture
def api(embedded: Cluster) -> Iterator[Api]:
    with Api(embedded.kubeconfig) as api:
        yield api


def test_a_list_spans_pages(api: Api, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("podtruth.kube.client.PAGE_SIZE", 2)
    names = [f"paged-{index}" for index in range(5)]
    for name in names:
        api.create(MAPS, {"metadata": {"name": name, "labels": {"test": "pages"}}})
    listed = api.list(MAPS, labelSelector="test=pages").items
    assert [item["metadata"]["name"] for item in listed] == names


def test_delete_spares_a_namesake_and_can_be_repeated(api: Api) -> None:
    uid = api.create(MAPS, {"metadata": {"name": "namesake"}})["metadata"]["uid"]
    api.delete(f"{MAPS}/namesake", "another-uid")
    assert api.get(f"{MAPS}/namesake")["metadata"]["uid"] == uid
    api.delete(f"{MAPS}/namesake", uid)
    api.delete(f"{MAPS}/namesake", uid)
    with pytest.raises(ApiError, match='"namesake" not found') as refusal:
        api.get(f"{MAPS}/namesake")
    assert refusal.value.status == 404


def test_a_watch_loses_nothing_when_it_resumes(api: Api, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("podtruth.kube.watch.WATCH_SECONDS", 1)
    seen: queue.Queue[tuple[str, bool]] = queue.Queue()
    uid = api.create(MAPS, {"metadata": {"name": "watched"}})["metadata"]["uid"]
    watch = Watch(
        api,
        MAPS,
        on_list=lambda listing: seen.put((f"listed {len(listing.items)}", False)),
        on_change=lambda raw, gone: seen.put((raw["data"]["step"], gone)),
        fieldSelector="metadata.name=watched",
    ).start()
    try:
        assert seen.get_nowait() == ("listed 1", False)
        for step in map(str, range(8)):
            api.patch(f"{MAPS}/watched", {"data": {"step": step}})
            assert seen.get(timeout=30) == (step, False)
            time.sleep(0.2)  # so that the steps outlast one watch
        api.delete(f"{MAPS}/watched", uid)
        assert seen.get(timeout=30) == ("7", True)
    finally:
        watch.stop()


def test_a_broken_kubeconfig_is_not_quoted(tmp_path: Path) -> None:
    (tmp_path / "config").write_text("token: [hunter2")
    with pytest.raises(UsageError, match="not valid YAML") as error:
        Api(tmp_path / "config")
    assert "hunter2" not in str(error.value)
