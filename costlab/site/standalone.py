"""A diagnosis as one HTML file that needs nothing else. It needs no settings or database either."""

from django.template import Context, Engine
from django.utils.safestring import mark_safe

from costlab.core.diagnosis import exports, report
from costlab.core.diagnosis.artefacts import ARTEFACTS, artefacts
from costlab.core.diagnosis.diagnosis import Diagnosis
from costlab.paths import ROOT

STYLES = ("workbench/standalone.css", "workbench/report.css")


def html(diagnosis: Diagnosis) -> str:
    context = {
        "title": exports.TITLE,
        "sections": report.sections(diagnosis),
        "artefacts": [(ARTEFACTS[name][0], text) for name, text in artefacts(diagnosis).items()],
        "style": mark_safe("".join((ROOT / "static" / name).read_text("utf-8") for name in STYLES)),
    }
    template = Engine(dirs=[str(ROOT / "templates")]).get_template("workbench/standalone.html")
    return template.render(Context(context, use_l10n=False, use_tz=False))
