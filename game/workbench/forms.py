"""What a person can say about a log, and about its diagnosis."""

from decimal import Decimal
from typing import Any

from django import forms

from costlab.core.diagnosis.decomposition import LABELS
from costlab.core.diagnosis.diagnosis import Question
from costlab.core.diagnosis.guards import USUAL_ALERT, Limits
from costlab.core.diagnosis.periods import Window

MAPPED = ["timestamp", "model", "input_tokens", "output_tokens", "cache_read_tokens"]
MAPPED += ["cache_write_tokens", "conversation_id", "attempt"]
LONGEST_COLUMN = 100


class ReadingForm(forms.Form):
    input_includes_cache = forms.BooleanField(required=False)
    dates = forms.ChoiceField(
        required=False,
        choices=[
            ("", "Work it out"),
            ("day-first", "The day is first"),
            ("month-first", "The month is first"),
        ],
    )

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        for name in MAPPED:
            self.fields[name] = forms.CharField(
                label=name.replace("_", " "),
                required=False,
                max_length=LONGEST_COLUMN,
                widget=forms.TextInput({"list": "its-columns"}),
            )

    @property
    def columns(self) -> list[forms.BoundField]:
        return [self[name] for name in MAPPED]

    def arguments(self) -> list[str]:
        """Each is joined to its option, so that no text can become an option itself."""
        given = self.cleaned_data
        return [
            *(f"--column={name}={given[name]}" for name in MAPPED if given[name]),
            *[f"--dates={given['dates']}"] * bool(given["dates"]),
            *["--input-includes-cache"] * given["input_includes_cache"],
        ]


def _day(label: str) -> forms.Field:
    return forms.DateField(label=label, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))


def _amount(label: str) -> forms.Field:
    return forms.DecimalField(
        label=label,
        required=False,
        min_value=Decimal(0),
        max_value=Decimal(10**12),
        decimal_places=9,
        widget=forms.NumberInput({"step": "any"}),
    )


class QuestionForm(forms.Form):
    baseline_from = _day("Baseline from")
    baseline_to = _day("Baseline to")
    current_from = _day("Current from")
    current_to = _day("Current to")
    invoice = _amount("The current window's invoice, in dollars")
    ratified = _amount("Agreed dollars per conversation")
    alert = _amount("Alert multiple, if not 3")

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        for name, label in LABELS.items():
            self.fields[f"days_{name}"] = forms.FloatField(
                label=f"{label}: days", required=False, min_value=0.01, max_value=10_000
            )
            self.fields[f"place_{name}"] = forms.IntegerField(
                label="Its place in your order", required=False, min_value=1, max_value=len(LABELS)
            )

    @property
    def windows(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.endswith(("_from", "_to"))]

    def question(self) -> Question:
        given = self.cleaned_data
        baseline, current = (
            Window(given[f"{w}_from"], given[f"{w}_to"]) for w in ("baseline", "current")
        )
        days, places = (
            {n: given[f"{kind}_{n}"] for n in LABELS if given[f"{kind}_{n}"]}
            for kind in ("days", "place")
        )
        limits = Limits(given["ratified"], given["alert"] or USUAL_ALERT)
        return Question(
            baseline,
            current,
            given["invoice"],
            days,
            sorted(places, key=places.__getitem__),
            limits,
        )
