from typing import Any

from django import forms

from game.editions import current_editions
from game.rooms.sizes import largest

FORMATS = {
    "talk": "A talk: the whole hall plays as one detective, and votes",
    "workshop": "A workshop: each person plays at their own pace",
    "teams": "A workshop in teams: each team shares its clues and Lives",
}


class NewRoom(forms.Form):
    format = forms.ChoiceField(choices=FORMATS, initial="talk", widget=forms.RadioSelect)
    case = forms.ChoiceField(
        choices=lambda: [
            (name, f"#{edition.case.number}: {edition.case.title}")
            for name, edition in current_editions().items()
        ]
    )
    title = forms.CharField(label="A name for your own list", max_length=60, required=False)

    def settings(self) -> dict[str, Any]:
        is_talk = self.cleaned_data["format"] == "talk"
        return {
            "kind": "talk" if is_talk else "workshop",
            "in_teams": self.cleaned_data["format"] == "teams",
            "capacity": largest(is_talk=is_talk) // 2,
            "title": self.cleaned_data["title"],
        }
