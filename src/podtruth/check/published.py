"""Results as other programs read them, in results.json and under `-o json`.

Inside podtruth a finding has one standing, and a reason has a code. The published form spells those
out in the keys that docs/formats.md lists, and has each sentence ready made.
"""

from typing import Any

import msgspec
from msgspec.structs import asdict

from podtruth.check.finding import Ending, Facts, Finding, Standing
from podtruth.check.reasons import UNFINISHED, Code, Reason
from podtruth.check.result import Results

_Json = dict[str, Any]


class _PublishedFinding(Facts, frozen=True, kw_only=True):
    message: str
    recovered: bool = False
    known: str | None = None
    bug: str | None = None
    also: tuple[str, ...] = ()
    doubt: str | None = None
    doubt_code: Code | None = None


def published(value: object) -> Any:
    """Ready for JSON. It takes anything that holds findings or reasons."""
    if isinstance(value, Finding):
        reason = value.standing.reason
        return _PublishedFinding(
            **_facts(value),
            message=value.message,
            recovered=value.recovered,
            known=value.standing.link,
            bug=value.bug,
            also=value.standing.bugs[1:],
            doubt=reason.text if reason else None,
            doubt_code=reason.code if reason else None,
        )
    if isinstance(value, tuple):
        return [published(item) for item in value]
    if not isinstance(value, msgspec.Struct):
        return value
    if not any(isinstance(part, tuple | msgspec.Struct) for part in asdict(value).values()):
        return value
    fields = {name: published(getattr(value, name)) for name in msgspec.to_builtins(value)}
    if reasons := getattr(value, "reasons", None):
        fields["reasons"] = [reason.text for reason in reasons]
        fields["reason_codes"] = [reason.code for reason in reasons]
    return fields


def parse_results(data: bytes) -> Results:
    """Raises msgspec's errors."""
    results = msgspec.json.decode(data, type=_Json)
    scenarios = results["scenarios"] = msgspec.convert(results.get("scenarios"), list[_Json])
    for scenario in scenarios:
        for key in ("findings", "undecided", "pitfalls"):
            listed = msgspec.convert(scenario.get(key, ()), list[_PublishedFinding])
            scenario[key] = [_finding(one, pitfall=key == "pitfalls") for one in listed]
        scenario["attempts"] = msgspec.convert(scenario.get("attempts", ()), list[_Json])
        for part in (scenario, *scenario["attempts"]):
            part["reasons"] = _reasons(part)
    return msgspec.convert(results, Results)


def _facts(finding: Facts) -> _Json:
    return {name: getattr(finding, name) for name in Facts.__struct_fields__}


def _finding(one: _PublishedFinding, *, pitfall: bool) -> Finding:
    bugs = (one.bug, *one.also) if one.bug else ()
    standing = Standing("pitfall" if pitfall else "known" if one.known else "new", bugs, one.known)
    if one.doubt:
        standing = Standing("undecided", reason=Reason(one.doubt_code or Code.UNTYPED, one.doubt))
    ending: Ending = "recovered" if one.recovered else "open"
    return Finding(**_facts(one), what=one.message, ending=ending, standing=standing)


def _reasons(part: _Json) -> list[Reason]:
    """Results that have no codes still say whether a scenario was unfinished."""
    texts = msgspec.convert(part.get("reasons", ()), list[str])
    codes = dict(enumerate(msgspec.convert(part.get("reason_codes", ()), list[Code])))
    return [
        UNFINISHED if text == UNFINISHED.text else Reason(codes.get(index, Code.UNTYPED), text)
        for index, text in enumerate(texts)
    ]
