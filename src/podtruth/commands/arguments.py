"""The command line: each command's flags, in sections, and an example."""

import argparse
import math
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

from podtruth.options import OPTIONS, SECTIONS, dest, duration, number, versions

_VERDICTS = "0 pass or known; 1 fail, or known with --strict; 2 bad usage; 3 inconclusive"
_OF_A_RUN = f"{_VERDICTS}\n  With --baseline, 1 is only for what is new."
_VERBOSE = "also list the known bugs and their findings, and all that was and was not judged"
_OF_ONE_CLUSTER = ("keep", "kubeconfig", "context", "namespace", "daemonsets")
_FORMATS: dict[str, Any] = {"choices": ["text", "json"], "default": "text"}


class _Command:
    def __init__(
        self,
        commands: Any,
        name: str,
        summary: str,
        *examples: str,
        takes: str = "",
        exit_codes: str = "",
    ) -> None:
        lines = [f"example{'s' * (len(examples) > 1)}:"]
        lines += [f"  podtruth {name} {example}".rstrip() for example in examples]
        lines += ["", "exit codes:", f"  {exit_codes}"] if exit_codes else []
        self.parser: argparse.ArgumentParser = commands.add_parser(
            name,
            help=summary,
            usage=f"podtruth {name} {takes}".rstrip(),
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog="\n".join(lines),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        self._sections: dict[str, Any] = {}

    def section(self, title: str) -> Any:
        if title not in self._sections:
            self._sections[title] = self.parser.add_argument_group(title)
        return self._sections[title]

    def add(self, *flags: str, section: str = "", **details: Any) -> None:
        (self.section(section) if section else self.parser).add_argument(*flags, **details)

    def offer(self, names: Iterable[str], **changed: dict[str, Any]) -> None:
        """Some of a run's options. A long list of them goes in sections."""
        wanted = set(names)
        for title, listed in SECTIONS.items():
            for name in (name for name in listed.split() if name in wanted):
                flags = ["-n"] * (name == "namespace") + [f"--{name}"]
                details = OPTIONS[name] | changed.get(name, {})
                self.add(*flags, section=title if len(wanted) > 6 else "", **details)

    def offer_all_but(self, *names: str, **changed: dict[str, Any]) -> None:
        """Its code is that of a run, which reads every option."""
        self.offer(OPTIONS.keys() - set(names), **changed)
        for name in names:
            unset = False if OPTIONS[name].get("action") == "store_true" else None
            self.parser.set_defaults(**{dest(name): OPTIONS[name].get("default", unset)})

    def select(self) -> None:
        add = self.section("what to run").add_argument
        add(
            "paths",
            nargs="*",
            metavar="PATH",
            help="your scenarios or shell scripts of kubectl steps, or `suites` for the shipped "
            "ones (default: those); arguments after -- go to pytest",
        )
        add("-k", metavar="EXPR", help="only scenarios whose names match, as in pytest")
        add("-m", metavar="EXPR", help="only those with these markers; `-m core` is the quick look")
        add(
            "--dry-run",
            action="store_true",
            help="list the objects, pods and permissions that the run needs, with no cluster",
        )
        add("--workers", type=number(int, 1, 64), metavar="N", help="scenarios side by side")

    def verbose(self, section: str = "output") -> None:
        self.add("-v", "--verbose", action="store_true", help=_VERBOSE, section=section)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="podtruth",
        description="Check that Kubernetes workload status tells the truth about pods.",
        epilog="`podtruth COMMAND --help` gives its flags, and an example.",
    )
    top.add_argument("--version", action="version", version=f"podtruth {version('podtruth')}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for add in (
        _run,
        _matrix,
        _baseline,
        _report,
        _list,
        _bisect,
        _check,
        _explore,
        _status,
        _watch,
        _upkeep,
    ):
        add(commands)
    return top


def _run(commands: Any) -> None:
    run = _Command(
        commands,
        "run",
        "run scenarios on a cluster and judge them",
        "--kubernetes 1.34.3 --baseline baseline.yaml",
        "suites my_scenarios/ --manifest app.yaml --shard 1/2",
        "--bug 113878",
        takes="[PATH ...] [options]",
        exit_codes=_OF_A_RUN,
    )
    run.select()
    run.offer_all_but()
    run.verbose()
    for flag, text in (
        ("-x", "stop at the first failure"),
        ("-s", "show what scenarios print, and run them one at a time"),
        ("--pdb", "stop in the debugger where a scenario fails"),
    ):
        details = {"dest": "pytest_flags", "action": "append_const", "const": flag, "help": text}
        run.add(flag, section="as in pytest", **details)
    run.add("--lifeline", type=int, help=argparse.SUPPRESS)  # both from a parent command
    run.add("--handed-over", help=argparse.SUPPRESS)


_OURS = {"choices": ["embedded", "kind", "minikube"]}


def _matrix(commands: Any) -> None:
    matrix = _Command(
        commands,
        "matrix",
        "run scenarios on several versions in turn, and compare them",
        "--kubernetes 1.32.3,1.33,latest --out results",
        takes="--kubernetes A,B,C [PATH ...] [options]",
        exit_codes=_OF_A_RUN,
    )
    matrix.select()
    listed = {"metavar": "A,B,C", "help": "such as 1.24.3,1.33,latest; required without --bug"}
    matrix.offer_all_but(*_OF_ONE_CLUSTER, kubernetes=listed, provider=_OURS)
    text = "upgrade from each version to the next"
    matrix.add("--upgrades", action="store_true", help=text, section="what to run")
    matrix.verbose()


def _bisect(commands: Any) -> None:
    bisect = _Command(
        commands,
        "bisect",
        "find the release at which a bug or a scenario changes",
        "--bug 108266 --kubernetes 1.30.3..1.34.3",
        takes="[PATH ...] [options]",
        exit_codes="0 a change was found; 2 bad usage; 3 none was found",
    )
    bisect.select()
    bisect.offer_all_but(
        *(*_OF_ONE_CLUSTER, "upgrade-to", "baseline", "shard", "strict"),
        kubernetes={"metavar": "A..B", "help": "such as 1.30.3..1.34.3 (default: from 1.21)"},
        provider=_OURS,
    )


def _baseline(commands: Any) -> None:
    baseline = _Command(
        commands,
        "baseline",
        "write results as a small file to commit, for --baseline",
        "results",
        "results --reason 'our patch to the Job controller' --fixed 108266",
        takes="RESULT_DIR ... [options]",
    )
    baseline.add("folders", nargs="+", metavar="RESULT_DIR", help="a run, its shards, or a matrix")
    baseline.add("--file", default="baseline.yaml", help="what to write (default: %(default)s)")
    baseline.add("--reason", metavar="TEXT", help="quarantine the scenarios that failed, for this")
    baseline.add(
        "--fixed",
        action="append",
        metavar="BUG",
        help="your build has this bug's fix, so it is always new if it shows; repeatable",
    )


def _report(commands: Any) -> None:
    report = _Command(
        commands,
        "report",
        "rebuild the pages of a run, join its shards, or compare runs in one grid",
        "shard-1 shard-2 --baseline baseline.yaml --out results",
        "before after --out grid",
        takes="RESULT_DIR ... [options]",
        exit_codes="0; 2 bad usage. With --baseline, those of a run.",
    )
    report.add(
        "folders", nargs="+", metavar="RESULT_DIR", help="a run, a matrix, or a folder of them"
    )
    where = "where the pages go (default: the one run or matrix itself, else a new folder)"
    report.offer(["baseline", "out"], out={"help": where})
    report.verbose("")


def _list(commands: Any) -> None:
    listing = _Command(
        commands,
        "list",
        "show the scenarios and the known bugs, with no cluster",
        "quota",
        "--kubernetes 1.32.3..1.34.3",
        takes="[WORD ...] [options]",
    )
    listing.add("words", nargs="*", metavar="WORD", help="only those that mention it")
    listing.add(
        "--kubernetes",
        type=versions,
        metavar="VERSION",
        help="only what applies to this release; or A..B, for the bugs that come and go",
    )
    listing.add("-v", "--verbose", action="store_true", help="list them all")
    listing.add("-o", "--output", **_FORMATS)


def _check(commands: Any) -> None:
    check = _Command(
        commands,
        "check",
        "judge a history or a bundle again, with no cluster",
        "results/bundles/NAME.zip",
        takes="HISTORY_OR_BUNDLE [options]",
        exit_codes=_VERDICTS,
    )
    check.add("history", metavar="HISTORY_OR_BUNDLE")
    check.offer(["out", "issue", "strict", "known", "kinds"])


def _explore(commands: Any) -> None:
    explore = _Command(
        commands,
        "explore",
        "search for status bugs with generated programs",
        "--for 10m --kind statefulset",
        takes="[options]",
        exit_codes=_VERDICTS,
    )
    add = explore.section("what to run").add_argument
    add(
        "--for",
        dest="duration",
        type=duration,
        default=600.0,
        metavar="TIME",
        help="how long to start new programs, as in 90s or 1h30m (default: 10m)",
    )
    add(
        "--seed", type=number(int, 0, 10**15), metavar="N", help="fixes the programs (default: any)"
    )
    add("--kind", action="append", help="only this workload kind; repeatable")
    add("--ignore-catalogue", action="store_true", help="shrink and confirm the known bugs too")
    add("--workers", type=number(int, 1, 64), metavar="N", help="programs side by side")
    explore.offer_all_but(
        "repeat", "retries", "bug", "attach-operator-log", "upgrade-to", "baseline", "shard"
    )


def _status(commands: Any) -> None:
    status = _Command(
        commands,
        "status",
        "say whether each workload is really done, and if not, why",
        "-A",
        "deploy/web sts/db --wait 5m",
        "-f manifests/ --wait 5m",
        takes="[KIND/NAME ...] [options]",
        exit_codes="0 all complete and true; 1 stuck, a false status, or --wait ran out;\n"
        "  2 bad usage; 3 still progressing, or unknown",
    )
    add = status.add
    text = "as for kubectl, so also `deploy web api` or `deploy,sts` (default: all of them)"
    add("workload", nargs="*", metavar="KIND/NAME", help=text)
    add("-l", "--selector", metavar="LABELS", help="only those that match, as in app=web")
    text = "the workloads in this file, folder or -; repeatable"
    add("-f", "--filename", dest="files", action="append", metavar="FILE", help=text)
    add("-R", "--recursive", action="store_true", help="with -f: also the folders within a folder")
    scope = status.parser.add_mutually_exclusive_group()
    scope.add_argument("-n", "--namespace", metavar="NAME", help="default: the context's")
    scope.add_argument("-A", "--all-namespaces", action="store_true")
    add("--wait", type=duration, metavar="TIME", help="until the pods are complete, as in 5m")
    add(
        "--from",
        dest="dumps",
        action="extend",
        nargs="+",
        metavar="DUMP",
        help="read kubectl's YAML, JSON or cluster-info dump, or an archive, and no cluster",
    )
    add("--kubernetes", metavar="VERSION", help="with --from: the version that the dump is of")
    add("--kubeconfig", metavar="FILE", help="default: as for kubectl")
    add("--context", metavar="NAME", help="default: the current one")
    add("-o", "--output", **_FORMATS)
    status.offer(["budget", "known", "kinds", "feature-gates"])


def _watch(commands: Any) -> None:
    watch = _Command(
        commands,
        "watch",
        "judge a cluster's workloads as they are, without writing",
        "-A --for 10m",
        takes="(-n NAME | -A) [options]",
        exit_codes=_VERDICTS,
    )
    scope = watch.parser.add_mutually_exclusive_group(required=True)
    scope.add_argument("-n", "--namespace", metavar="NAME", help="watch this namespace")
    scope.add_argument("-A", "--all-namespaces", action="store_true", help="watch them all")
    watch.add(
        "--for",
        dest="duration",
        type=duration,
        default=math.inf,
        metavar="TIME",
        help="as in 90s, 10m or 1h30m (default: until Ctrl-C)",
    )
    watch.add("--kubeconfig", metavar="FILE", help="default: as for kubectl")
    watch.add("--context", metavar="NAME", help="default: the current one")
    text = "json: one event a line on standard output, and the summary on standard error"
    watch.add("-o", "--output", help=text, **_FORMATS)
    watch.offer(["out", "strict", "budget", "known", "kinds", "feature-gates"])


def _upkeep(commands: Any) -> None:
    text = "leave an embedded cluster running, for kubectl"
    up = _Command(commands, "up", text, "--kubernetes 1.33.4", takes="[options]")
    up.offer(["kubernetes", "nodes", "feature-gates", "binaries"])
    text = "list the kinds and fields that are judged, with no cluster"
    _Command(commands, "kinds", text, "--kinds kinds.yaml", takes="[options]").offer(["kinds"])
    _Command(commands, "doctor", "say which providers can run here, and what the others need", "")
    text = "remove what crashed runs left behind"
    clean = _Command(commands, "clean", text, "--kept --dry-run", takes="[options]")
    clean.add("--kept", action="store_true", help="also end clusters left by --keep")
    clean.add("--dry-run", action="store_true", help="only list what would be removed")
