"""A form with a field for every setting of a release, built from the release's own schema."""

from itertools import permutations
from typing import Any, get_args, get_origin
from urllib.parse import urlencode

from django import forms
from django.http import QueryDict
from pydantic.fields import FieldInfo

from costlab.core.schema import InputError
from shopbot.engine.release import LAYERS, SETTINGS, Change, Release, Section, Tier, Topic
from shopbot.engine.world import World

ROUTES = "model.routes"
ORDER = "context.order"
USUAL_TRAFFIC = "support"
TOPICS = {
    "shipment": "parcels",
    "order": "orders and returns",
    "profile": "points and accounts",
    "policy": "the shop's rules",
    "case": "complaints",
}


MOST_QUESTIONS = 100
"""Anyone can run an experiment, so it must be quick."""


class SettingsForm(forms.Form):
    def __init__(self, world: World, start: Release, data: QueryDict | None = None) -> None:
        super().__init__(data, label_suffix="")
        self._allowlists = {f"tools.{name}": names for name, names in world.record_fields.items()}
        for setting, value in start.flat().items():
            if setting == ROUTES:
                for topic in get_args(Topic):
                    self.fields[f"{ROUTES}.{topic}"] = _route_field(topic, value.get(topic))
            else:
                self.fields[setting] = self._field(setting, SETTINGS[setting], value)
                self.fields[setting].help_text = SETTINGS[setting].description or ""

    @property
    def layers(self) -> dict[str, list[forms.BoundField]]:
        return {layer: [f for f in self if f.name.startswith(f"{layer}.")] for layer in LAYERS}

    def changes_from(self, release: Release) -> list[Change]:
        values = dict(self.cleaned_data)
        routes = {topic: values.pop(f"{ROUTES}.{topic}") for topic in get_args(Topic)}
        values[ROUTES] = {topic: tier for topic, tier in routes.items() if tier}
        values[ORDER] = values[ORDER].split(", ")
        for setting, names in self._allowlists.items():
            chosen = [name for name in names if name in values[setting]]
            values[setting] = "all" if chosen == names else chosen
        current = release.flat()
        return [Change(setting=s, value=values[s]) for s in SETTINGS if values[s] != current[s]]

    def _field(self, setting: str, info: FieldInfo, value: Any) -> forms.Field:
        label = info.title
        if names := self._allowlists.get(setting):
            return forms.MultipleChoiceField(
                label=label,
                choices=_choices(names),
                initial=names if value == "all" else value,
                required=False,
                widget=forms.CheckboxSelectMultiple,
            )
        if setting == ORDER:
            orders = [", ".join(order) for order in permutations(get_args(Section))]
            return forms.ChoiceField(
                label=label, choices=_choices(orders), initial=", ".join(value)
            )
        if info.annotation is bool:
            return forms.BooleanField(label=label, initial=value, required=False)
        if get_origin(info.annotation):
            choices = _choices(get_args(info.annotation))
            return forms.ChoiceField(label=label, choices=choices, initial=value)
        least, most = info.metadata
        return forms.IntegerField(label=label, min_value=least.ge, max_value=most.le, initial=value)


def _route_field(topic: str, tier: str | None) -> forms.Field:
    choices = [("", "the default"), *_choices(get_args(Tier))]
    label = f"Model for questions about {TOPICS[topic]}"
    return forms.ChoiceField(label=label, choices=choices, initial=tier, required=False)


def _choices(values: Any) -> list[tuple[str, str]]:
    return [(value, value.replace("_", " ")) for value in values]


class ExperimentForm(SettingsForm):
    """The open lab's form. Its link names only the fields that differ from the healthy release."""

    def __init__(self, world: World, data: QueryDict | None = None) -> None:
        super().__init__(world, world.healthy, data)
        self.world = world
        self.fields["traffic"] = forms.ChoiceField(
            label="Traffic",
            choices=[
                (name, suite.title or name)
                for name, suite in world.suites.items()
                if len(suite.questions) <= MOST_QUESTIONS
            ],
            initial=USUAL_TRAFFIC,
        )

    @classmethod
    def from_link(cls, world: World, query: QueryDict) -> ExperimentForm:
        fields, data = cls(world).fields, QueryDict(mutable=True)
        for name in query:
            # Chat programs add parameters of their own to a link, and those have no dot.
            if "." in name and name not in fields:
                raise InputError(f"That link names a setting that does not exist: {name[:60]}.")
        for name, field in fields.items():
            text = query.get(name, _as_text(field.initial))
            is_list = isinstance(field, forms.MultipleChoiceField)
            data.setlist(name, list(filter(None, text.split(","))) if is_list else [text])
        return cls(world, data)

    def query(self) -> str:
        differing = {
            name: _as_text(self.cleaned_data[name])
            for name, field in self.fields.items()
            if name == "traffic" or field.has_changed(field.initial, self.cleaned_data[name])
        }
        return urlencode(differing, safe=",")


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(value)
    return "" if value is None else str(value).lower()
