"""Write the files that people and CI systems read, beside `run.json`."""

from pathlib import Path

from robots.files import write_atomic
from robots.metrics.folder import JUNIT_FILE, MARKDOWN_FILE, REPORT_FILE, SUMMARY_FILE
from robots.metrics.run import Result
from robots.reports.ci import junit_xml, markdown
from robots.reports.report import report_html
from robots.reports.summary import summary_json


def write_outputs(result: Result, folder: Path) -> None:
    """Raises OSError. The summary comes last, so whoever finds it finds the rest."""
    write_atomic(folder / REPORT_FILE, report_html(result, folder))
    write_atomic(folder / MARKDOWN_FILE, markdown(result))
    write_atomic(folder / JUNIT_FILE, junit_xml(result))
    write_atomic(folder / SUMMARY_FILE, summary_json(result))
