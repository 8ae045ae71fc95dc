"""`podtruth run --dry-run`: what a run would ask of a cluster. It contacts none."""

import re

from rich.console import Console
from rich.table import Table

from podtruth.judging.result import scenario_of
from podtruth.manifest.plan import Plan
from podtruth.report import footprint
from podtruth.report.terminal import plain
from podtruth.session.canary.probe import NAME
from podtruth.session.settings import Settings


def describe(console: Console, settings: Settings, scenarios: list[str], workers: int) -> None:
    terms, recorded = settings.terms, footprint.recorded()
    running = []
    for scenario in scenarios:
        console.print(plain(scenario, "bold"))
        if (found := recorded.get(scenario_of(scenario))) is None:
            text = "not built in: only a run tells what it creates, so it is not counted below"
        elif "DaemonSet" in found.kinds and not terms.daemon_sets:
            text = "skipped without --daemonsets"
        elif not terms.ours and any(a.startswith(footprint.ONLY_ON_OURS) for a in found.actions):
            text = "skipped: it needs a cluster that podtruth made"
        else:
            running.append(found)
            text = f"{', '.join(found.objects)}; at most {found.pods} pods"
            text += " on three nodes, and more on more" if "DaemonSet" in found.kinds else ""
        console.print(plain(f"  {text}"))

    peak = sum(sorted((found.pods for found in running), reverse=True)[:workers])
    place = f"in {terms.namespace}" if terms.namespace else "each in a new, labelled namespace"
    console.print(plain(f"\n{len(running)} scenarios, {workers} at a time, {place}."))
    console.print(plain(f"Peak: {peak} pods, each requesting 10m of CPU and 8Mi of memory."))
    console.print(
        plain(f"Beside them: {NAME}, one pod-less object of each kind, written once a second.")
    )

    needs = footprint.permissions(running)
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
        name = f"{subject.kind} {subject.workload['metadata']['name']}"
        containers = subject.workload["spec"]["template"]["spec"]["containers"]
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
    for found, reason in plan.left_out:
        console.print(plain(f"Left out: {found} ({found.place}), because {reason}."))
    console.print(plain(f"\n{len(scenarios)} scenarios. Nothing was created."))
