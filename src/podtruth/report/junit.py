"""junit.xml. JUnit has four outcomes, so `type` and a property tell the five verdicts apart."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from podtruth.check.result import Results
from podtruth.report.wording import describe_cluster, verdict_text
from podtruth.text import one_line, printable

_OUTCOMES = {"fail": "failure", "inconclusive": "error", "known": "skipped", "skipped": "skipped"}


def render_junit(results: Results) -> bytes:
    outcomes = _OUTCOMES | ({"known": "failure"} if results.strict else {})
    counts = Counter(outcomes.get(scenario.verdict) for scenario in results.scenarios)
    root = Element("testsuites", name="podtruth")
    suite = SubElement(
        root,
        "testsuite",
        name=one_line(describe_cluster(results.cluster)),
        tests=str(len(results.scenarios)),
        failures=str(counts["failure"]),
        errors=str(counts["error"]),
        skipped=str(counts["skipped"]),
        time=f"{sum(scenario.seconds for scenario in results.scenarios):.1f}",
    )
    for scenario in results.scenarios:
        path, separator, name = printable(scenario.id).partition("::")
        case = SubElement(
            suite,
            "testcase",
            classname=path.removesuffix(".py").replace("/", "."),
            name=name if separator else path,
            time=str(scenario.seconds),
        )
        SubElement(
            SubElement(case, "properties"), "property", name="verdict", value=scenario.verdict
        )
        if outcome := outcomes.get(scenario.verdict):
            text = verdict_text(scenario, results.cluster)
            message = one_line(f"{scenario.verdict}: {text.partition(chr(10))[0]}")
            SubElement(case, outcome, type=scenario.verdict, message=message).text = text
    indent(root)
    xml: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return xml + b"\n"
