"""`podtruth check`: judge a saved history or bundle again, and draw it."""

import argparse
import gc
from pathlib import Path

from msgspec.structs import replace
from rich.console import Console

from podtruth.check.known.own import read_known
from podtruth.check.known.search import issue_address
from podtruth.check.result import Results, exit_code
from podtruth.errors import UsageError
from podtruth.history.file import encoded_chunks
from podtruth.model.custom.definitions import read_kinds
from podtruth.report.bundle.reader import open_evidence
from podtruth.report.folder import ResultsFolder, history_path
from podtruth.report.terminal import print_summary
from podtruth.report.timeline.portion import portion
from podtruth.results.evidence import draw, judged, publish
from podtruth.results.operator_log import keep_log


def main(options: argparse.Namespace) -> int:
    gc.disable()  # judging makes millions of objects and no garbage, and would sweep them often
    source = Path(options.history)
    history, log, operator_log = open_evidence(source)
    if options.out and any(
        source.resolve().is_relative_to(Path(options.out, part).resolve())
        for part in ("scenarios", "bundles")
    ):
        raise UsageError(
            f"{options.out} holds the run that wrote this file, whose results would be "
            "replaced. Give another folder with --out."
        )
    if options.known:  # they take the place of any that the run had
        history = history._replace(header=replace(history.header, known=read_known(options.known)))
    if options.issue is not None:
        issue = issue_address(options.issue, "--issue")
        history = history._replace(header=replace(history.header, issue=issue))
    if options.kinds:  # each takes the place of the run's own definition of that kind
        both = (*history.header.kinds, *read_kinds(options.kinds))
        kinds = tuple({(str(k.get("group")), str(k.get("kind"))): k for k in both}.values())
        history = history._replace(header=replace(history.header, kinds=kinds))
    case, result = judged(history)
    with ResultsFolder(options.out) as folder:
        folder.clear()
        # First, so that the folder is known for podtruth's even if what follows is cut short.
        folder.save(Results(cluster=history.header.cluster, scenarios=(result,)))
        folder.write(history_path(result.id), encoded_chunks(history))
        if operator_log:
            result = replace(result, log=keep_log(folder.path, history.header, operator_log))
        shown = portion(history, case, result)
        if not (
            result.findings or result.undecided
        ):  # only a bundle needs it all, and the page can use the memory
            case = shown[0]
        result = draw(folder.path, history, case, result, log, shown)
        results = Results(
            cluster=history.header.cluster, strict=options.strict, scenarios=(result,)
        )
        publish(folder, results)
        print_summary(Console(highlight=False, soft_wrap=True), results, folder.path, case)
    return exit_code(results)
