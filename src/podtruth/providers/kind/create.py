"""Usage: python -m podtruth.providers.kind.create NAME KUBECONFIG IMAGE CONFIG KIND KUBECTL

KindCluster makes a folder in the working directory, and lets kind write to the terminal. In a
process of its own it does neither to the user, and it can be ended at any moment.
"""

import subprocess
import sys
from pathlib import Path

from pytest_kind import KindCluster  # type: ignore[import-untyped]


def main(name: str, kubeconfig: str, image: str, config: str, kind: str, kubectl: str) -> int:
    # Without these paths it would download old programs, with no checksum.
    cluster = KindCluster(name, Path(kubeconfig), image, Path(kind), Path(kubectl))
    try:
        cluster.create(config)
    except subprocess.CalledProcessError as error:
        return error.returncode  # kind has said why
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
