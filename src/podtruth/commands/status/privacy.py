"""An answer quotes the cluster's messages, and gets pasted into chats and CI logs."""

from msgspec.structs import replace

from podtruth.commands.status.answer import Answer
from podtruth.history.records import History, Seen
from podtruth.record.secrets import Secrets


def redacted(answers: tuple[Answer, ...], secrets: Secrets, history: History) -> tuple[Answer, ...]:
    """An env value is often the name of an object, which an answer cannot do without."""
    objects = [record.object for record in history.records if isinstance(record, Seen)]
    secrets.forget({name for one in objects for name in (one.name, one.namespace)})
    return tuple(_redacted(answer, secrets) for answer in answers)


def _redacted(answer: Answer, secrets: Secrets) -> Answer:
    if not answer.cause or (cause := secrets.redact(answer.cause)) == answer.cause:
        return answer
    whole = f"The whole message is in: kubectl get events -n {answer.namespace or 'default'}"
    advice = f"{answer.advice.rstrip('.')}. {whole}" if answer.advice else whole
    return replace(answer, cause=cause, advice=advice)
