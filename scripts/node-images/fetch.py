"""Usage: fetch.py PACKAGE VERSION. Installs a package as podtruth does, and prints its folder."""

import sys

from rich.console import Console

from podtruth.errors import PodtruthError
from podtruth.providers.binaries.packages import install

try:
    print(install(sys.argv[1], sys.argv[2], Console(stderr=True, highlight=False)).bin_dir)
except PodtruthError as error:
    print(f"podtruth: {error}", file=sys.stderr)
    sys.exit(error.exit_code)
