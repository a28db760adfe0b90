from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from costlab.core.glossary import load_glossary
from costlab.paths import fixtures_dir


@require_safe
def glossary(request: HttpRequest) -> HttpResponse:
    return render(request, "shopbot/glossary.html", {"terms": load_glossary(fixtures_dir())})
