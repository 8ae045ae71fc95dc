"""`podtruth status`: is this rollout really done, and if not, why? It writes nothing."""

import argparse
import gc
import signal
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import msgspec
from msgspec.structs import replace
from rich.console import Console

from podtruth.check.known.own import read_known
from podtruth.check.published import published
from podtruth.commands.status import dump, gate
from podtruth.commands.status.answer import ONE_MOMENT, Look, Report, absent
from podtruth.commands.status.choice import Choice
from podtruth.commands.status.live import Inquiry, is_missing
from podtruth.commands.status.naming import read_choice
from podtruth.commands.status.notes import notes_on
from podtruth.commands.status.privacy import redacted
from podtruth.commands.status.text import print_report
from podtruth.endings import on_ending
from podtruth.errors import UsageError
from podtruth.history.records import ClusterInfo, Header
from podtruth.kube.client import Api
from podtruth.kube.kubeconfig import target_to_read
from podtruth.kube.manifest.reading import SUFFIXES
from podtruth.kube.resources import path_of
from podtruth.model.custom.definitions import read_kinds
from podtruth.model.custom.sources import offers
from podtruth.options import merged_gates
from podtruth.providers.existing import connection
from podtruth.record.gates import learn_gates
from podtruth.record.secrets import Secrets
from podtruth.versions import Version
from podtruth.waiting import wait_until

# Each costs some twenty watches. A release in more is watched across the whole cluster.
MAX_NAMESPACES = 10


def main(options: argparse.Namespace) -> int:
    on_ending(signal.default_int_handler)
    gc.set_threshold(200_000)  # a list of 5,000 pods makes millions of objects, and no garbage
    kinds = read_kinds(options.kinds or ())
    offers(kinds)  # a package's mistake shows before anything starts
    gates = merged_gates(options.feature_gates)
    header = Header(
        scenario="status",
        cluster=ClusterInfo(provider="existing", version="", nodes="real", feature_gates=gates),
        budget=options.budget,
        known=read_known(options.known or ()),
        kinds=kinds,
        passive=True,
    )
    report = (_from_dump if options.dumps else _from_cluster)(options, header)
    if options.output == "json":
        print(msgspec.json.format(msgspec.json.encode(published(report))).decode())
    else:
        print_report(Console(highlight=False, soft_wrap=True), report)
    return report.exit_code


def _from_dump(options: argparse.Namespace, header: Header) -> Report:
    if options.wait is not None or options.kubeconfig or options.context:
        raise UsageError(
            "A dump is one moment of no cluster. Leave out --wait, --kubeconfig and --context."
        )
    # `--from a.yaml b.yaml deploy/web`: the last words may be the workloads.
    sources, words = list(options.dumps), list(options.workload)
    while len(sources) > 1 and not options.workload:
        if sources[-1] == "-" or sources[-1].endswith(SUFFIXES) or Path(sources[-1]).exists():
            break
        words.insert(0, sources.pop())
    choice = _choice(options, words)
    version = str(Version.parse(options.kubernetes)) if options.kubernetes else None
    secrets = Secrets()
    history, lacking, notes = dump.read(sources, header, version, secrets)
    look = Look(history, dump.NOW, choice, lacking, dumped=True)
    answers, notes = look.answers(ONE_MOMENT), (*notes, *notes_on(look))
    if choice.selector and look.case.replay.served:
        notes = (*notes, "In a dump, -l selects no custom resource. Name those that you want.")
    if not answers:
        if choice.named:
            raise UsageError(f"The dump holds no {choice}. Check the name, and -n.")
        notes = (*notes, f"The dump holds no {choice}.")
    answers += tuple(
        absent(target, choice.namespace, "the dump does not hold it")
        for target in choice.named
        if not any(target.admits(one.key, one.namespace, one.name) for one in answers)
    )
    return Report(workloads=redacted(answers, secrets, history), notes=notes)


def _choice(options: argparse.Namespace, words: list[str]) -> Choice:
    return read_choice(
        words,
        options.namespace or "",
        selector=options.selector,
        files=options.files or (),
        recursive=options.recursive,
    )


def _from_cluster(options: argparse.Namespace, header: Header) -> Report:
    if options.kubernetes:
        raise UsageError("A cluster tells its own version. --kubernetes is for --from.")
    choice, waits = _choice(options, options.workload), options.wait is not None
    until = time.monotonic() + options.wait if waits else None
    target = target_to_read(options.kubeconfig, options.context)
    with ExitStack() as stack:
        api = stack.enter_context(Api(target))
        connection.warn_if_insecure(api)
        running = connection.server_version(api)
        gates = learn_gates(api, running, header.cluster.feature_gates)
        cluster = replace(header.cluster, version=running, feature_gates=gates)
        default = "" if options.all_namespaces else options.namespace or target.namespace
        inquiries: list[Inquiry] = []
        for part in _by_namespace(choice, default):
            if part.namespace and until is None:
                connection.check_namespace(api, part.namespace)
            elif part.namespace and until and not _await_access(api, part.namespace, until):
                note = f"There is no namespace {part.namespace}."
                return Report(workloads=(), notes=(note,), timed_out=True)
            own = replace(header, cluster=cluster, namespace=part.namespace)
            # Each recorder sets its clock by the answers of its own connection.
            connected = stack.enter_context(Api(target)) if inquiries else api
            inquiries.append(Inquiry(connected, own, part, waits=waits))
            stack.callback(inquiries[-1].stop)
            inquiries[-1].start()
        reasons = {one.reason for inquiry in inquiries for one in inquiry.states}
        if reasons == {"absent"} and not waits:
            missing = choice._replace(namespace=inquiries[0].namespace)
            raise UsageError(f"There is no {missing}. Check the name, and -n.")
        return gate.run(inquiries, until)


def _by_namespace(choice: Choice, default: str) -> list[Choice]:
    """Each namespace is watched by itself, since an account may have rights in only those."""
    targets = [one._replace(namespace=one.namespace or default) for one in choice.targets]
    homes = sorted({one.namespace for one in targets}) or [default]
    if "" in homes or len(homes) > MAX_NAMESPACES:
        return [choice._replace(targets=tuple(targets), namespace="")]
    return [
        choice._replace(targets=tuple(t for t in targets if t.namespace == home), namespace=home)
        for home in homes
    ]


def _await_access(api: Api, namespace: str, until: float) -> bool:
    """A namespace can be watched before it exists, unless the rights to it come with it."""

    def may_list() -> bool:
        return api.find(f"{path_of('Pod', namespace)}?limit=1", absent=(403,)) is not None

    if not is_missing(api, namespace) or may_list():
        return True
    print(f"Waiting: there is no namespace {namespace}", file=sys.stderr, flush=True)
    return bool(wait_until(may_list, every=1, seconds=until - time.monotonic())) or not is_missing(
        api, namespace
    )
