"""A form with a field for every setting of a release, built from the release's own schema."""

from itertools import permutations
from typing import Any, get_args, get_origin

from django import forms
from django.http import QueryDict
from pydantic.fields import FieldInfo

from shopbot.engine.release import LAYERS, SETTINGS, Change, Release, Section, Tier, Topic
from shopbot.engine.world import World

ROUTES = "model.routes"
ORDER = "context.order"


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
    label = f"Model for {topic} questions"
    return forms.ChoiceField(label=label, choices=choices, initial=tier, required=False)


def _choices(values: Any) -> list[tuple[str, str]]:
    return [(value, value.replace("_", " ")) for value in values]
