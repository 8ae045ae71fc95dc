"""Why podtruth could not tell. Code acts on a reason's code, and only people read its text."""

from enum import StrEnum

import msgspec


class Code(StrEnum):
    # The run did not get to test what it was meant to.
    NO_CLUSTER = "no-cluster"
    UNFINISHED = "unfinished"
    ERROR = "error"
    MISTAKE = "mistake"  # in the scenario's own code
    SKIPPED = "skipped"
    NEVER_REACHED = "never-reached"
    SHARED_CRASH = "shared-crash"
    FEW_PROGRAMS = "few-programs"
    NOTHING_JUDGED = "nothing-judged"
    # podtruth did not see enough.
    NOT_JUDGED = "not-judged"
    STATUS_NOT_JUDGED = "status-not-judged"  # of a custom resource, for want of a definition
    PROGRESS_NOT_JUDGED = "progress-not-judged"
    GAP = "gap"
    NOT_WATCHED = "not-watched"
    NOT_ORDERED = "not-ordered"
    CLOCK_JUMPED = "clock-jumped"
    TOO_SOON = "too-soon"
    RECOUNT_UNSEEN = "recount-unseen"
    NODE_LOSS_UNSEEN = "node-loss-unseen"
    CAUSE_FORGOTTEN = "cause-forgotten"
    # Slowness may explain a finding.
    DELAY = "delay"
    BACKLOG = "backlog"
    UNSEEN_BACKLOG = "unseen-backlog"
    # It was read from a results.json that has only its text.
    UNTYPED = "untyped"


class Reason(msgspec.Struct, frozen=True):
    code: Code
    text: str

    def __str__(self) -> str:
        return self.text


UNFINISHED = Reason(Code.UNFINISHED, "the run ended before this scenario did")
