"""`podtruth status`: is this rollout really done, and if not, why? It writes nothing."""

import argparse
import gc
import signal
from pathlib import Path

import msgspec
from msgspec.structs import replace
from rich.console import Console

from podtruth.check.known.own import read_known
from podtruth.check.published import published
from podtruth.commands.status import dump
from podtruth.commands.status.answer import ONE_MOMENT, Look, Report
from podtruth.commands.status.choice import Choice
from podtruth.commands.status.live import Inquiry
from podtruth.commands.status.privacy import redacted
from podtruth.commands.status.text import print_report
from podtruth.endings import on_ending
from podtruth.errors import UsageError
from podtruth.history.records import ClusterInfo, Header
from podtruth.kube.client import Api
from podtruth.kube.kubeconfig import target_to_read
from podtruth.kube.manifest.reading import SUFFIXES
from podtruth.model.custom.definitions import read_kinds
from podtruth.model.custom.sources import offers
from podtruth.options import merged_gates
from podtruth.providers.existing import connection
from podtruth.record.gates import learn_gates
from podtruth.record.secrets import Secrets
from podtruth.versions import Version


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
    # `--from a.yaml b.yaml deploy/web`: the last word may be the workload.
    sources, words = options.dumps, options.workload
    is_source = sources[-1] == "-" or sources[-1].endswith(SUFFIXES) or Path(sources[-1]).exists()
    if len(sources) > 1 and not (words or is_source):
        sources, words = sources[:-1], sources[-1:]
    choice = Choice.read(words, options.namespace or "")
    version = str(Version.parse(options.kubernetes)) if options.kubernetes else None
    secrets = Secrets()
    history, lacking, notes = dump.read(sources, header, version, secrets)
    answers = Look(history, dump.NOW, choice, lacking).answers(ONE_MOMENT)
    if not answers:
        if choice.name:
            raise UsageError(f"The dump holds no {choice}. Check the name, and -n.")
        notes = (*notes, f"The dump holds no {choice}.")
    return Report(workloads=redacted(answers, secrets, history), notes=notes)


def _from_cluster(options: argparse.Namespace, header: Header) -> Report:
    if options.kubernetes:
        raise UsageError("A cluster tells its own version. --kubernetes is for --from.")
    Choice.read(options.workload, "")
    with Api(target_to_read(options.kubeconfig, options.context)) as api:
        connection.warn_if_insecure(api)
        running = connection.server_version(api)
        gates = learn_gates(api, running, header.cluster.feature_gates)
        cluster = replace(header.cluster, version=running, feature_gates=gates)
        namespace = "" if options.all_namespaces else options.namespace or api.target.namespace
        if namespace:
            connection.check_namespace(api, namespace)
        header = replace(header, cluster=cluster, namespace=namespace)
        return Inquiry(api, header, Choice.read(options.workload, namespace)).run(options.wait)
