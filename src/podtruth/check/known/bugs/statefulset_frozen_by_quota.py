"""Each sync fails at a create that a quota refuses, before it writes its status."""

from podtruth.check.known.causes.frozen import STATEFULSET_SYMPTOMS, frozen_by
from podtruth.check.known.entry import Bug, issue

BUG = Bug(
    title="A StatefulSet's status freezes while a quota refuses its pods",
    status="reported",
    url=issue(112010),
    fixed=("1.25.0", "1.24.10", "1.23.16"),
    workaround="Count the pods themselves, or raise the quota.",
    symptoms=STATEFULSET_SYMPTOMS,
    excuses=frozen_by("quota"),
    circumstance="creates-refused",
)
