"""The container engine, Docker or Podman, and the images in its store."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from rich.console import Console

from podtruth.errors import PodtruthError, UsageError
from podtruth.providers.local.commands import CommandError, run
from podtruth.providers.state import Command

ENGINES = ("docker", "podman")
CHOICE = "KIND_EXPERIMENTAL_PROVIDER"
ANSWER_SECONDS = 30
TRANSFER_SECONDS = 1800


class NoEngineError(PodtruthError):
    """Neither Docker nor Podman answers."""


class Engine(NamedTuple):
    name: str

    def command(self, *arguments: str) -> Command:
        return Command((self.name, *arguments))

    def has(self, image: str) -> bool:
        try:
            run(self.command("image", "inspect", "--", image), seconds=ANSWER_SECONDS)
        except CommandError:
            return False
        return True

    def tags(self, repository: str) -> list[str]:
        listing = self.command("images", "--format={{.Repository}} {{.Tag}}")
        rows = (line.partition(" ") for line in run(listing, seconds=ANSWER_SECONDS).splitlines())
        # Docker leaves out the default registry, and Podman spells it.
        names = (repository, repository.removeprefix("docker.io/"))
        return [tag for name, _, tag in rows if name in names]

    def obtain(self, image: str, console: Console) -> None:
        """Pull the image, unless the store has it."""
        if not self.has(image):
            console.print(f"Pulling {image}", markup=False)
            try:
                run(self.command("pull", "--quiet", "--", image), seconds=TRANSFER_SECONDS)
            except CommandError as error:
                raise PodtruthError(
                    f"{self.name} cannot pull {image}: {last_line(error)}. Check the name and "
                    f"the network, or put the image in place with `{self.name} load`."
                ) from error

    def save(self, image: str, archive: Path) -> None:
        archive.unlink(missing_ok=True)  # Podman refuses to overwrite one
        run(self.command("save", f"--output={archive}", "--", image), seconds=TRANSFER_SECONDS)


def find_engine(chosen: str | None = None) -> Engine:
    """The chosen engine, or the one that kind's own variable names, or the first that answers."""
    chosen = chosen or os.environ.get(CHOICE)
    if chosen and chosen not in ENGINES:
        raise UsageError(f"{CHOICE} is {chosen[:40]!r}. Set it to docker or podman, or unset it.")
    troubles = []
    for name in [chosen] if chosen else ENGINES:
        if not shutil.which(name):
            troubles.append(f"{name} is not on PATH")
            continue
        try:
            run(Engine(name).command("ps", "--quiet"), seconds=ANSWER_SECONDS)
        except CommandError as error:
            troubles.append(f"{name} says: {last_line(error)}")
        else:
            return Engine(name)
    raise NoEngineError(
        f"No container engine answers ({'; '.join(troubles)}). "
        "Install Docker or Podman, start it, and check that your user may use it."
    )


def last_line(error: CommandError) -> str:
    return str(error).strip().splitlines()[-1].rstrip(".")
