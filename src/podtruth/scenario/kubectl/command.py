"""The words of one kubectl command, read as far as a scenario has to know them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from podtruth.errors import UsageError

_SHORT = {"-n": "--namespace", "-f": "--filename", "-l": "--selector", "-o": "--output"}
_SHORT |= {"-p": "--patch", "-c": "--container", "-e": "--env", "-k": "--kustomize"}
_SHORT |= {"-s": "--server", "-A": "--all-namespaces", "-w": "--watch", "-R": "--recursive"}
# The flags that take no value. Any other takes the next word, so a value is never taken for a name.
_SWITCHES = """--all --all-namespaces --all-containers --attach --cascade --client --command
    --create-annotation --delete-emptydir-data --delete-local-data --disable-eviction --dry-run
    --expose --follow --force --force-conflicts --help --ignore-daemonsets --ignore-not-found
    --list --local --no-headers --now --output-watch-events --overwrite --previous --privileged
    --prune --quiet --record --recursive --rm --save-config --server-side --short --show-kind
    --show-labels --show-managed-fields --stdin --timestamps --tty --validate --wait --watch
    --watch-only --current -h -i -t -it -ti -q"""
_ELSEWHERE = "--context --kubeconfig --server --cluster --user --token"
_READS = """api-resources api-versions auth cluster-info completion describe diff events explain get
    help kustomize logs options port-forward proxy top version"""
_STREAMS = ("exec", "cp", "attach")


class Word(NamedTuple):
    """A flag with its value, or else an argument."""

    flag: str  # in its long form; empty for an argument, and `--` for a container's command
    value: str | None

    def __str__(self) -> str:
        if self.flag in ("", "--"):
            return self.value or ""
        return self.flag if self.value is None else f"{self.flag}={self.value}"


class Command(NamedTuple):
    words: tuple[Word, ...]

    @classmethod
    def parse(cls, given: Sequence[str]) -> "Command":
        command = cls(tuple(_words(given)))
        if strays := [word.flag for word in command.words if word.flag in _ELSEWHERE.split()]:
            raise UsageError(
                f"kubectl runs on the scenario's own cluster, so it takes no {strays[0]}. "
                "Leave that out."
            )
        if command.verb == "edit":
            raise UsageError("`kubectl edit` needs a person. Make the change with `kubectl patch`.")
        return command

    @property
    def arguments(self) -> list[str]:
        return [str(word) for word in self.words if not word.flag]

    @property
    def verb(self) -> str:
        return "".join(self.arguments[:1])

    @property
    def waits(self) -> bool:
        return self.verb == "wait" or self.arguments[:2] == ["rollout", "status"]

    @property
    def only_reads(self) -> bool:
        pretends = self.has("--local") or self.values("--dry-run") not in ([], ["none"])
        looks = self.verb in _READS.split() or self.arguments[:2] == ["rollout", "history"]
        return looks or pretends or not self.verb or self.has("--help") or self.has("-h")

    @property
    def streams(self) -> bool:
        """Whether it talks to a container, on a connection that is no longer HTTP."""
        return self.verb in _STREAMS

    def has(self, flag: str) -> bool:
        return any(word.flag == flag for word in self.words)

    def values(self, flag: str) -> list[str]:
        return [word.value or "" for word in self.words if word.flag == flag]

    def without(self, *flags: str) -> "Command":
        return Command(tuple(word for word in self.words if word.flag not in flags))

    def adding(self, flag: str, value: str) -> "Command":
        own = self.without("--").words
        return Command((*own, Word(flag, value), *(w for w in self.words if w.flag == "--")))

    def spelled(self) -> list[str]:
        # In `logs`, -f and -p are switches, and elsewhere not, so each is given in its long form.
        own = [str(word) for word in self.without("--").words]
        return own + (["--", *self.values("--")] if self.has("--") else [])


def _words(given: Sequence[str]) -> Iterator[Word]:
    rest = iter(given)
    short = _SHORT | ({"-f": "--follow", "-p": "--previous"} if "logs" in given else {})
    for word in rest:
        if word == "--":
            yield from (Word("--", later) for later in rest)
        elif word == "-" or not word.startswith("-"):
            yield Word("", word)
        else:
            flag, equals, value = word.partition("=")
            if not word.startswith("--") and len(flag) > 2 and word[:2] in short:
                if short[word[:2]] in _SWITCHES.split():  # -Aw
                    yield Word(short[word[:2]], None)
                    yield from _words([f"-{word[2:]}", *rest])
                    return
                flag, equals, value = word[:2], "=", word[2:]  # -oyaml
            flag = short.get(flag, flag)
            if equals:
                yield Word(flag, value)
            else:
                yield Word(flag, None if flag in _SWITCHES.split() else next(rest, None))
