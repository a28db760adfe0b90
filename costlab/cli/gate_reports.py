"""A gate's report, in each form that a file can take."""

from pydantic_core import to_json

from costlab.core.document import as_markdown
from costlab.core.gate.report import Report
lazy from costlab.site.standalone import page

SUFFIXES = {"json": "json", "markdown": "md", "junit": "xml", "html": "html"}


def rendered(report: Report, kind: str, *, releases: bool = False) -> str:
    match kind:
        case "json":
            return to_json(report.as_json(), indent=2).decode() + "\n"
        case "markdown":
            return as_markdown(report.title, report.sections())
        case "junit":
            return report.as_junit(releases=releases)
    return page(report.title, report.sections())
