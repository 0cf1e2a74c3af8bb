"""A result for a CI system: JUnit XML for its test view, Markdown for its summary page."""

from collections.abc import Iterator
from xml.etree import ElementTree

from robots.metrics.run import Result
from robots.render.text import markdown_text, printable
from robots.reports import tables
from robots.reports.essentials import essentials
from robots.reports.ranking import ranked_reasons

# The rest is in the report; a long table would hide those below it.
MAX_MARKDOWN_ROWS = 20
_JUNIT_TAGS = {
    "fail": "failure",
    "found": "failure",
    "invalid": "error",
    "no_samples": "error",
    "unclear": "skipped",
    "skipped": "skipped",
}


def _cases(result: Result) -> Iterator[tuple[str, str, str, list[str]]]:
    """Each test case as its group, name, status and lines of explanation."""
    judgement = result.judgement
    yield "run", "verdict", judgement.verdict, judgement.reasons
    for threshold in judgement.thresholds:
        status: str = "invalid" if threshold.status == "unclear" else threshold.status
        yield "thresholds", threshold.label, status, [threshold.shown]
    for name, check in judgement.checks.items():
        details = [finding.detail for finding in judgement.findings if finding.kind == name]
        yield "checks", name, check.status, [check.note, *"\n".join(details).splitlines()]
    if comparison := judgement.comparison:
        worse = [finding.message for finding in judgement.findings if finding.kind == "regression"]
        status = "skipped" if comparison.doubts else "fail" if worse else "pass"
        yield "checks", "baseline", status, comparison.doubts or worse


def junit_xml(result: Result) -> bytes:
    run = result.run
    scenario = printable(run.plan.scenario)
    suites = ElementTree.Element("testsuites", name="sparring")
    suite = ElementTree.SubElement(suites, "testsuite", name=scenario, timestamp=run.started_at[:19])
    for group, name, status, lines in _cases(result):
        case = ElementTree.SubElement(
            suite, "testcase", classname=f"{scenario}.{group}", name=printable(name)
        )
        if status in _JUNIT_TAGS:
            outcome = ElementTree.SubElement(case, _JUNIT_TAGS[status], message=printable(lines[0]))
            outcome.text = "\n".join(map(printable, lines))
    suite.set("skipped", str(len(suite.findall("*/skipped"))))
    for element in (suites, suite):
        element.set("tests", str(len(suite)))
        element.set("failures", str(len(suite.findall("*/failure"))))
        element.set("errors", str(len(suite.findall("*/error"))))
        element.set("time", f"{run.duration_s:.3f}")
    ElementTree.indent(suites)
    document: bytes = ElementTree.tostring(suites, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def markdown(result: Result) -> str:
    lines = [f"## {result.verdict.upper()} {markdown_text(tables.headline(result))}", ""]
    lines += [f"- {markdown_text(reason)}" for reason in ranked_reasons(result)[:MAX_MARKDOWN_ROWS]]
    if (more := len(result.reasons) - MAX_MARKDOWN_ROWS) > 0:
        lines.append(f"- And {more:,} more in the report.")
    lines += [f"- Warning: {markdown_text(warning)}" for warning in result.judgement.warnings]
    for table in essentials(result):
        aligns = ["---" if index < table.text_columns else "--:" for index in range(len(table.headers))]
        shown, more = table.cut(MAX_MARKDOWN_ROWS)
        rows = [[markdown_text(cell) for cell in row] for row in shown]
        lines += ["", f"### {table.title}", ""]
        lines += [f"| {' | '.join(cells)} |" for cells in (table.headers, aligns, *rows)]
        if more:
            lines += ["", f"And {more:,} more in the report."]
        if table.note:
            lines += ["", markdown_text(table.note)]
    return "\n".join(lines) + "\n"
