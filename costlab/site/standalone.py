"""A report as one HTML file that needs nothing else. It needs no settings or database either."""

from collections.abc import Sequence

from django.template import Context, Engine
from django.utils.safestring import mark_safe

from costlab.core.diagnosis import exports, report
from costlab.core.diagnosis.artefacts import ARTEFACTS, artefacts
from costlab.core.diagnosis.diagnosis import Diagnosis
from costlab.core.document import Section
from costlab.paths import ROOT

STYLES = ("workbench/standalone.css", "workbench/report.css")


def html(diagnosis: Diagnosis) -> str:
    records = [(ARTEFACTS[name][0], text) for name, text in artefacts(diagnosis).items()]
    return page(exports.TITLE, report.sections(diagnosis), records)


def page(title: str, sections: Sequence[Section], records: Sequence[tuple[str, str]] = ()) -> str:
    style = mark_safe("".join((ROOT / "static" / name).read_text("utf-8") for name in STYLES))
    context = {"title": title, "sections": sections, "artefacts": records, "style": style}
    template = Engine(dirs=[str(ROOT / "templates")]).get_template("workbench/standalone.html")
    return template.render(Context(context, use_l10n=False, use_tz=False))
