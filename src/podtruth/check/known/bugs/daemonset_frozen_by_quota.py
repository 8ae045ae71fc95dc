"""Each sync fails at a create that a quota refuses, before it writes its status."""

from podtruth.check.known.causes.frozen import DAEMONSET_SYMPTOMS, frozen_by
from podtruth.check.known.entry import Bug, issue

BUG = Bug(
    title="A DaemonSet's status freezes while a quota refuses its pods",
    status="reported",
    url=issue(112010),
    fixed=("1.27.0", "1.26.1", "1.25.6"),
    workaround="Count the pods themselves, or raise the quota.",
    symptoms=DAEMONSET_SYMPTOMS,
    excuses=frozen_by("quota"),
    circumstance="creates-refused",
)
