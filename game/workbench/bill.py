"""Your own bill: uploading a log, the sample, and deleting what is kept."""

import re
import uuid

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from costlab.core.schema import InputError
from game import case_logs
from game.editions import Edition
from game.models import Upload
from game.shelf import campaign
from game.workbench import diagnosis, uploads
from game.workbench.forms import ReadingForm
from shopbot.errors import go_to, is_htmx
from shopbot.models import Visitor
from shopbot.visitors import find_visitor, with_visitor

AN_OPTION = re.compile(r",? (with|as in|use) --(dates|column).*")


@require_safe
def bill(request: HttpRequest) -> HttpResponse:
    own = Upload.objects.filter(visitor=find_visitor(request.COOKIES), problem="")
    context = {
        "form": ReadingForm(),
        "uploads": own.defer("summary").order_by("-created_at"),
        "most_bytes": settings.LARGEST_UPLOAD_BYTES,
        "most_megabytes": settings.LARGEST_UPLOAD_BYTES // 10**6,
        "has_sample": _sample() is not None,
    }
    return render(request, "workbench/bill.html", context)


@require_POST
@with_visitor
def upload(request: HttpRequest, visitor: Visitor) -> HttpResponse:
    form = ReadingForm(request.POST)
    if not form.is_valid():
        raise InputError(
            "One of the options is not valid. A column's name has up to 100 characters."
        )
    logs, prices = request.FILES.getlist("log"), request.FILES.get("prices")
    kept = uploads.accept(visitor, logs, prices, form.arguments())
    if is_htmx(request):
        return render(request, "workbench/bill.html#reading", {"upload": kept})
    return redirect("own-log", kept.id)


@require_safe
def reading(request: HttpRequest, upload_id: uuid.UUID) -> HttpResponse:
    """Polled beside the form, so that a refusal leaves the chosen files in place."""
    found = _own(request, upload_id)
    if found.summary:
        return go_to(request, reverse("own-log", args=[found.id]))
    context = {"upload": found, "problem": _problem(found)}
    return render(request, "workbench/bill.html#reading", context)


@require_safe
def own_log(request: HttpRequest, upload_id: uuid.UUID) -> HttpResponse:
    found = _own(request, upload_id)
    if problem := _problem(found):
        raise InputError(problem)
    summary = uploads.summary_in(found.summary) if found.summary else None
    return diagnosis.page(request, summary, title="Your log", upload=found)


@require_POST
def delete(request: HttpRequest, upload_id: uuid.UUID) -> HttpResponse:
    Upload.objects.filter(id=upload_id, visitor=find_visitor(request.COOKIES)).delete()
    uploads.summary_in.cache_clear()
    return redirect("bill")


@require_safe
def sample(request: HttpRequest) -> HttpResponse:
    if (edition := _sample()) is None:
        raise Http404
    return diagnosis.page(
        request, case_logs.summary_of(edition), title="The sample log", is_synthetic=True
    )


def _own(request: HttpRequest, upload_id: uuid.UUID) -> Upload:
    return get_object_or_404(Upload, id=upload_id, visitor=find_visitor(request.COOKIES))


def _problem(found: Upload) -> str:
    return AN_OPTION.sub(" under More options.", uploads.problem_of(found, timezone.now()))


def _sample() -> Edition | None:
    return next((e for e in campaign().editions.values() if e.case.traffic.log), None)
