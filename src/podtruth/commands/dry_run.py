"""`podtruth run --dry-run`: what a run would ask of a cluster. It contacts none."""

import re

import pytest
from rich.console import Console
from rich.table import Table

from podtruth.history.selectors import dig
from podtruth.kube.manifest.editing import pod_template, stock
from podtruth.kube.manifest.plan import Plan
from podtruth.record.canary.probe import NAME
from podtruth.report.terminal import plain
from podtruth.scenario.session.footprint import ONLY_ON_OURS, footprint, permissions
from podtruth.scenario.session.settings import Settings
from podtruth.shipped import shipped
from podtruth.text import counted

_EACH = "Each requests 10m of CPU and 8Mi of memory."


def describe(console: Console, settings: Settings, items: list[pytest.Item], workers: int) -> None:
    terms, running = settings.terms, []
    for item in items:
        found = footprint(item)
        names = {k.name: stock(k.resource.manifest)["metadata"]["name"] for k in found.kinds}
        if not item.path.is_relative_to(shipped("suites")):
            text = "not built in: only a run tells what it creates, so it is not counted below"
        elif "DaemonSet" in names and not terms.daemon_sets:
            text = "skipped without --daemonsets"
        elif not terms.ours and found.verbs & ONLY_ON_OURS:
            text = "skipped: it needs a cluster that podtruth made"
        else:
            running.append(found)
            text = f"{', '.join(map(' '.join, names.items()))}; about {found.pods} pods"
            text += " on three nodes, and more on more" if "DaemonSet" in names else ""
        console.print(plain(item.nodeid, "bold"), plain(f"  {text}"), sep="\n")

    peak = sum(sorted((found.pods for found in running), reverse=True)[:workers])
    place = f"in {terms.namespace}" if terms.namespace else "each in a new, labelled namespace"
    console.print(plain(f"\n{counted(len(running), 'scenario')}, {workers} at a time, {place}."))
    console.print(plain(f"Peak: {peak} pods, or twice that while they are replaced. {_EACH}"))
    console.print(
        plain(f"Beside them: {NAME}, one pod-less object of each kind, written once a second.")
    )

    needs = permissions(running)
    needs["configmaps"] |= {"create", "list", "watch"}
    if not terms.namespace:
        needs["namespaces"] |= {"create", "delete"}
        needs["serviceaccounts"].add("get")
    table = Table("Permissions needed", "", box=None, pad_edge=False)
    for resource, verbs in sorted(needs.items()):
        optional = " (only for DaemonSets)" if resource == "nodes" else ""
        table.add_row(resource, ", ".join(sorted(verbs)) + optional)
    console.print("", table, "\nNothing was created.", sep="\n")


def describe_plan(console: Console, plan: Plan, scenarios: list[str]) -> None:
    places = {str(found): found.place for found in plan.used}
    for subject in plan.subjects:
        name = f"{subject.workload['kind']} {subject.workload['metadata']['name']}"
        containers = dig(pod_template(subject.workload), "spec", "containers") or ()
        chosen = [
            s.rpartition("::")[2]
            for s in scenarios
            if re.search(
                rf"\[{re.escape(subject.id)}(\]|-(Foreground|Background|Orphan|repeat))", s
            )
        ]
        lines = {
            "from": places[name],
            "containers": ", ".join(f"{c['name']} ({c['image']})" for c in containers),
            "beside it": ", ".join(f"{o['kind']} {o['metadata']['name']}" for o in subject.beside),
            "scenarios": ", ".join(dict.fromkeys(s.partition("[")[0] for s in chosen)),
        }
        console.print(plain(name, "bold"))
        for label, text in lines.items():
            console.print(plain(f"  {label}: {text or 'none'}"))
    for shipment in plan.shipments:
        objects = (
            f"{o['kind']} {o['metadata']['name']}" for o in (*shipment.workloads, *shipment.beside)
        )
        console.print(
            plain("Together, as shipped", "bold"), plain(f"  {', '.join(objects)}"), sep="\n"
        )
    for found, reason in plan.left_out:
        console.print(plain(f"Left out: {found} ({found.place}), because {reason}."))
    console.print(plain(f"\n{len(scenarios)} scenarios. Nothing was created."))
