"""What a test's own exceptions and `xfail` markers mean for its result."""

import inspect
import traceback
from pathlib import Path

import pytest
from msgspec.structs import replace

import podtruth
from podtruth.check.result import ScenarioResult
from podtruth.errors import PodtruthError, UsageError
from podtruth.providers.terms import LackingError
from podtruth.text import one_line


def is_mistake(item: pytest.Item, error: BaseException | None) -> bool:
    """An error that another run would only repeat. One from the cluster or the machine is not."""
    if isinstance(error, UsageError | pytest.FixtureLookupError):
        return True
    slips = NameError, AttributeError, TypeError, ImportError, SyntaxError
    if not isinstance(error, slips):
        return False
    last = Path(traceback.extract_tb(error.__traceback__)[-1].filename)
    return last == item.path or not last.is_relative_to(Path(podtruth.__file__).parent)


def explain(item: pytest.Item, error: BaseException) -> str:
    if isinstance(error, PodtruthError | LackingError | pytest.skip.Exception):
        return str(error)
    frames = inspect.getinnerframes(error.__traceback__, 0) if error.__traceback__ else []
    lines = [frame.lineno for frame in frames if frame.filename == str(item.path)]
    place = f" at {item.path.name}:{lines[-1]}" if lines else ""
    return f"{type(error).__name__}{place}: {error}"


def as_marked(
    result: ScenarioResult, report: pytest.TestReport, error: BaseException | None
) -> ScenarioResult:
    """Take over what pytest has made of an `xfail` marker. It covers a failure, and no doubt."""
    by_marker = hasattr(report, "wasxfail") and not isinstance(error, pytest.xfail.Exception)
    if by_marker and result.verdict == "inconclusive":
        report.outcome = "failed"
        del report.wasxfail
    elif by_marker and error:
        return replace(result, xfail=one_line(report.wasxfail) or "xfail")
    return replace(result, xpass=result.verdict == "pass" and report.failed and not error)
