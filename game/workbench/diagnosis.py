"""The diagnosis as a page, for any log: a visitor's own, the sample, or a case's."""

from dataclasses import replace
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from costlab.core.diagnosis import exports, report
from costlab.core.diagnosis.daily import daily_chart
from costlab.core.diagnosis.diagnosis import Diagnosis
from costlab.core.diagnosis.periods import each_day
from costlab.core.logs.summary import Summary
from costlab.core.schema import InputError
from costlab.site.standalone import html
from game.workbench.forms import QuestionForm
from shopbot.errors import is_htmx

DOWNLOADS = {"html": (html, "text/html"), "md": (exports.markdown, "text/markdown")}


def page(request: HttpRequest, summary: Summary | None, **context: Any) -> HttpResponse:
    """With no summary yet, the page waits for one."""
    if is_htmx(request):
        return HttpResponse(status=204, headers={"HX-Refresh": "true"} if summary else {})
    if summary is None:
        return render(request, "workbench/diagnosis.html", context)
    form, found = QuestionForm(request.GET if "baseline_from" in request.GET else None), None
    try:
        found = Diagnosis(summary, form.question()) if form.is_valid() else None
    except InputError as error:
        form.add_error(None, str(error))
    if found and (kind := request.GET.get("download", "")) in DOWNLOADS:
        write, content_type = DOWNLOADS[kind]
        name = {"Content-Disposition": f'attachment; filename="diagnosis.{kind}"'}
        return HttpResponse(write(found), f"{content_type}; charset=utf-8", headers=name)
    context |= {"form": form, "notes": summary.notes}
    if found is None:
        return render(
            request,
            "workbench/diagnosis.html",
            context | {"chart": [daily_chart(each_day(summary))]},
        )
    sections = {section.id.replace("-", "_"): section for section in report.sections(found)}
    chart, *rest = sections["windows"].parts
    context |= {
        "chart": [chart],
        "sections": sections | {"windows": replace(sections["windows"], parts=rest)},
        "estimates": [(form[f"days_{fix.id}"], form[f"place_{fix.id}"]) for fix in found.fixes],
    }
    return render(request, "workbench/diagnosis.html", context)
