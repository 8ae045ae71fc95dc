"""The `kubectl` that a script finds. It asks the scenario what to run, runs that, and reports.

It starts once for every command, so it imports nothing of podtruth.
"""

import os
import subprocess
import sys
from multiprocessing.connection import Client
from pathlib import Path


def main(words: list[str]) -> int:
    port, key = os.environ["PODTRUTH_STEPS"].split()
    piped = {}
    for before, word in zip(["", *words], words, strict=False):
        names_file = before in ("-f", "--filename") or word.startswith(("-f", "--filename="))
        name = word.removeprefix("--filename").removeprefix("-f").removeprefix("=")
        if names_file and (name == "-" or name.startswith("/dev/")):  # as of <(...)
            piped[name] = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    with Client(("127.0.0.1", int(port)), authkey=key.encode()) as scenario:
        scenario.send((words, Path.cwd(), piped))
        command, given, refusal = scenario.recv()
        if not command:
            sys.stderr.write(refusal)
            return int(bool(refusal))
        done = subprocess.run(command, input=given, stderr=subprocess.PIPE, check=False)
        sys.stderr.buffer.write(done.stderr)
        scenario.send((done.returncode, done.stderr.decode(errors="replace")))
        scenario.recv()  # once the step is in the history
    return done.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
