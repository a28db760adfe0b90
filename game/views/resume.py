"""A private link that carries a visitor's progress to another device."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from shopbot.models import Visitor, new_secret
from shopbot.visitors import find_visitor, remember


@require_http_methods(["GET", "HEAD", "POST"])
def show_link(request: HttpRequest) -> HttpResponse:
    visitor = find_visitor(request.COOKIES)
    if visitor and request.method == "POST":
        Visitor.objects.filter(pk=visitor.pk).update(resume_key=new_secret())
        return redirect("resume")
    return render(request, "game/resume.html", {"link": _link(request, visitor)})


@require_http_methods(["GET", "HEAD", "POST"])
def follow_link(request: HttpRequest, key: str) -> HttpResponse:
    """Only a POST switches over, so that a link preview or a stray click changes nothing."""
    owner = get_object_or_404(Visitor, resume_key=key)
    present = find_visitor(request.COOKIES)
    if request.method == "POST" or present == owner:
        return remember(request, redirect("carry-on"), owner)
    return render(request, "game/resume_here.html", {"link": _link(request, present)})


def _link(request: HttpRequest, visitor: Visitor | None) -> str | None:
    if visitor is None:
        return None
    return request.build_absolute_uri(reverse("resume", args=[visitor.resume_key]))
