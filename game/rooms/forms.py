from typing import Any

from django import forms
from django.utils import timezone

from cases import cold
from costlab.core.schema import InputError
from game.cold_cases import cold_edition
from game.editions import Edition
from game.rooms.sizes import largest
from game.shelf import current_shelf

TODAY = "TODAY"
"""In capitals, like the levels, so that no case has it for an id."""
PATIENCE_SECONDS = 15
FORMATS = {
    "talk": "A talk: the whole hall plays as one detective, and votes",
    "workshop": "A workshop: each person plays at their own pace",
    "teams": "A workshop in teams: each team shares its clues and Lives",
}


def _cases() -> list[tuple[str, str]]:
    shelf = current_shelf().editions
    return [
        *((name, f"{e.case.label}: {e.case.title}") for name, e in shelf.items()),
        (TODAY, "Today's cold case"),
        *((key, f"A new cold case: {level.name.lower()}") for key, level in cold.LEVELS.items()),
    ]


class NewRoom(forms.Form):
    format = forms.ChoiceField(choices=FORMATS, initial="talk", widget=forms.RadioSelect)
    case = forms.ChoiceField(choices=_cases)
    code = forms.CharField(label="Or a cold case's code", max_length=20, required=False)
    title = forms.CharField(label="A name for your own list", max_length=60, required=False)

    def clean(self) -> None:
        typed, chosen = self.cleaned_data.get("code"), self.cleaned_data.get("case")
        try:
            if chosen:
                self.edition = _edition(chosen, typed)
        except InputError as error:
            self.add_error("code" if typed else "case", str(error))

    def settings(self) -> dict[str, Any]:
        is_talk = self.cleaned_data["format"] == "talk"
        return {
            "kind": "talk" if is_talk else "workshop",
            "in_teams": self.cleaned_data["format"] == "teams",
            "capacity": largest(is_talk=is_talk) // 2,
            "title": self.cleaned_data["title"],
        }


def _edition(chosen: str, typed: str | None) -> Edition:
    if typed:
        edition = cold_edition(cold.read_code(typed), PATIENCE_SECONDS)
    elif chosen.isupper():
        today = cold.daily_code(timezone.now().date())
        edition = cold_edition(
            today if chosen == TODAY else cold.new_code(chosen), PATIENCE_SECONDS
        )
    else:
        edition = current_shelf().editions.get(chosen)
    if edition is None:
        raise InputError("That case is not ready yet. Try again in a moment.")
    return edition
