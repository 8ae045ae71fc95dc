from pathlib import Path

import pytest

from podtruth.providers.binaries.cache import cache_dir


@pytest.fixture
def clusters(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """A folder of clusters for this test alone, so that it never reuses or cleans the user's."""
    packages = cache_dir() / "packages"
    packages.mkdir(parents=True, exist_ok=True)
    private = tmp_path / "cache"
    (private / "clusters").mkdir(parents=True)
    (private / "packages").symlink_to(packages)
    monkeypatch.setenv("PODTRUTH_CACHE", str(private))
    return private / "clusters"
