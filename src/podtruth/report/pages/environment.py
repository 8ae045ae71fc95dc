"""Rendering a template into one page that needs, and is allowed, nothing from the network."""

import base64
import hashlib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from podtruth.report import changes, standings, wording
from podtruth.report.advice import advise
from podtruth.report.citations import citations, is_source
from podtruth.report.pages import findings, text
from podtruth.text import one_line

_PACKAGE = "podtruth.report"


def render_page(
    template: str, *, styles: Sequence[str] = (), scripts: Sequence[str] = (), **values: object
) -> str:
    """Files are named from `podtruth/report`. The scripts are joined, and share one scope."""
    style, script = _joined("pages/base.css", *styles), _joined(*scripts)
    policy = [
        "default-src 'none'",
        f"style-src {_digest(style)}",
        *([f"script-src {_digest(script)}"] if script else []),
        "img-src data:",  # the empty icon, without which browsers ask for /favicon.ico
        "base-uri 'none'",
        "form-action 'none'",
        "require-trusted-types-for 'script'",
    ]
    page = _environment().get_template(template)
    return page.render(values, policy=Markup("; ".join(policy)), style=style, script=script)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(_PACKAGE, "."),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_harmless,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.tests.update(
        web_address=text.is_web_address, path_below=text.is_path_below, source=is_source
    )
    environment.filters.update(
        short_address=text.short_address,
        scenario_title=text.scenario_title,
        on_timeline=findings.on_timeline,
        advise=advise,
        citations=citations,
        cluster_name=wording.cluster_name,
        coverage=wording.coverage,
        headline=changes.headline,
        sections=changes.sections,
        remarks=findings.remarks,
        why_and_next=wording.why_and_next,
        by_standing=standings.by_standing,
        folded=standings.folded,
    )
    environment.globals.update(
        meanings=findings.MEANINGS, labels=standings.LABELS, unexplained=standings.UNEXPLAINED
    )
    return environment


def _harmless(value: object) -> object:
    """Whatever is printed as text, such as a `Reason`, loses the characters that steer a reader."""
    return value if isinstance(value, Markup) else one_line(str(value), 1000)


@cache
def _joined(*names: str) -> Markup:
    return Markup("\n".join(files(_PACKAGE).joinpath(name).read_text("utf-8") for name in names))


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
