"""What people attach to a bug report -> a history of one moment.

`files` opens folders and archives, `transcript` finds the documents in each text, and `content`
the objects in those. `keeping` makes a history's values of them. `gaps` says what the dump lacks,
and so which workloads cannot be judged.
"""

import re
from typing import NamedTuple

from msgspec.structs import replace

from podtruth.commands.status.dump.content import Content
from podtruth.commands.status.dump.gaps import Gaps
from podtruth.commands.status.dump.keeping import identify, kept_of
from podtruth.commands.status.dump.moment import latest_time, pods_aged_by_status
from podtruth.commands.status.dump.ownership import Ownership
from podtruth.commands.status.dump.revisions import stand_in_revisions
from podtruth.history.records import Clock, Header, History, Record, Seen, Synced, Unwatched
from podtruth.history.selectors import dig
from podtruth.kube.manifest.reading import Found
from podtruth.model.fields import Time
from podtruth.record.secrets import Secrets
from podtruth.text import counted
from podtruth.versions import NEWEST_TESTED, Version

NOW = 1.0  # the dump's moment, on the history's clock


class Dump(NamedTuple):
    history: History
    lacking: dict[str, str]  # why a kind, or a workload by its UID, cannot be judged
    notes: tuple[str, ...]


def read(sources: list[str], header: Header, version: str | None, secrets: Secrets) -> Dump:
    """`secrets` learns the dump's private text."""
    content = Content(sources)
    found = content.objects
    identify(found)
    objects, served = kept_of(found, header, secrets)
    moment = latest_time(one.raw for one in found)
    taken = f"The dump was taken at {Time().show(int(moment))}, the latest time in it, or after."
    notes = [
        f"{taken if moment else 'The dump tells no time.'} One moment cannot prove a lag, so a "
        "status that disagrees is undecided."
    ]
    version = version or content.version or _version(found)
    if not version:
        version = str(NEWEST_TESTED)
        notes.append(f"It tells no version, so {version} is assumed. Give one with --kubernetes.")
    ownership = Ownership(objects)
    if stand_ins := list(stand_in_revisions(objects, ownership)):
        notes.append(
            "It lacks ControllerRevisions, so which revision is the latest is taken on trust."
        )
    if aged := pods_aged_by_status(ownership, (one.raw for one in found), moment):
        notes.append(
            f"No time in it shows that minReadySeconds has passed for {counted(len(aged), 'pod')}. "
            "A status says so, which is taken on trust."
        )
    gaps = Gaps(content, objects, ownership)
    earliest = max(moment - NOW, 0)
    records: list[Record] = [
        *served,
        *(Seen(0, "list", aged.get(kept.uid, kept)) for kept in (*objects, *stand_ins)),
        *(Unwatched(0, kind, False, "not in the dump") for kind in gaps.kinds),
        Synced(NOW / 2, ordered=False),
        Clock(0, earliest, earliest + 1),
    ]
    cluster = replace(header.cluster, version=version)
    history = History(replace(header, cluster=cluster), records)
    return Dump(history, gaps.lacking(), (*notes, *gaps.notes()))


def _version(found: list[Found]) -> str | None:
    """The controller manager's image tells it. Failing that, no kubelet is newer."""
    pods = (one.raw for one in found if one.raw["kind"] == "Pod")
    images = " ".join(str(c.get("image")) for pod in pods for c in pod["spec"]["containers"])
    kubelets = " ".join(str(dig(one.raw, "status", "nodeInfo", "kubeletVersion")) for one in found)
    number = r"v(\d{1,4}\.\d{1,4}\.\d{1,4})"
    told = re.findall(rf"kube-controller-manager[\w-]*:{number}", images) or re.findall(
        number, kubelets
    )
    return max(told, key=Version.parse, default=None)
