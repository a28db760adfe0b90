"""Writes a case as a commented TOML file, for an author to start from."""

import json
import textwrap
from datetime import date
from decimal import Decimal
from typing import Any

from cases.measures import MEASURES
from cases.pictures import PICTURES
from cases.records import RECORDS
from cases.schema import Case
from shopbot.engine.release import SETTINGS
from shopbot.engine.world import World

HEADER = (
    "A costlab case. Edit it, then run `costlab case check` on this file. It plays as it is.",
    "Text is plain, not HTML. So that a figure stays true, quote it as {sample.side.measure}. "
    "Mark a glossary term as [[cache]]. A sample is scene, trial, picture or week. A side is "
    "healthy, shipped, fixed, extra, rise or times.",
    f"Settings: {', '.join(SETTINGS)}.",
    f"Measures: {', '.join(MEASURES)}.",
    f"Records: {', '.join(RECORDS)}.",
)
COMMENTS = {
    "id": "In the case's address. Lower case, with hyphens.",
    "policy": "The gate's limits: teaching, live-chat, which also limits the wait, or classroom.",
    "harmed": "The measure that the release made worse.",
    "fix": "The variant that closes the case.",
    "healthy": "How the release before the incident differs from the shop's usual one.",
    "traffic": "The suite is the gate's questions. The scene and the Lab each use a few, by id.",
    "picture": f"Shown at the Crime scene. Kinds: {', '.join(PICTURES)}.",
    "shipped": "The incident. Players read the notes, so keep them vague. They never see changes.",
    "purpose": "What the release was for. Give answer_contains, resolves or holds.",
    "story": "Teaser, brief and scene come before the solution. Closing and lesson come after.",
    "suspects": "All five. A guilty one's signal moves with the release, and back with the fix.",
    "exhibits": "Records from before and after. Chats is a list of question ids, or all.",
    "charges": "Exactly six. Mark a true one with works = true. The lesson follows the test.",
    "hints": "A guilty suspect needs all three.",
    "variants": "Named sets of charges, for `costlab case trial`.",
    "guards": "At least two. One must fire on the shipped release and not on the healthy one.",
    "debrief": "The five steps of the method, as this case used them.",
    "facilitation": "For the presenter's console and the printed pack.",
}
LONG_TEXT = 85
INLINE = ("healthy", "changes", "value", "holds")


def as_toml(case: Case, world: World) -> str:
    data = case.model_dump(by_alias=True, exclude_defaults=True)
    ids = ", ".join(question.id for question in world.suites[case.traffic.suite].questions)
    names = f"Suites: {', '.join(world.suites)}. Questions in {case.traffic.suite}: {ids}."
    lines = ["\n#\n".join(map(_comment, (*HEADER, names))), "", *_table(data, "")]
    return "\n".join(lines) + "\n"


def _table(data: dict[str, Any], path: str) -> list[str]:
    values, tables = [], []
    for key, value in sorted(
        data.items(), key=lambda pair: pair[0] not in ("format", "id", "title")
    ):
        comment = (
            [_comment(COMMENTS[key])]
            if key in COMMENTS and (key not in ("id", "shipped") or not path)
            else []
        )
        rows = value if isinstance(value, tuple) else [value]
        if key in INLINE or not (rows and isinstance(rows[0], dict)):
            values += [*comment, f"{key} = {_inline(value)}"]
            continue
        heading = f"[[{path}{key}]]" if rows is value else f"[{path}{key}]"
        for row in rows:
            tables += ["", *comment, heading, *_table(row, f"{path}{key}.")]
            comment = []
    return values + tables


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_inline(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list | tuple):
        items = list(map(_inline, value))
        flat = f"[{', '.join(items)}]"
        return flat if len(flat) < 90 else "[\n" + "".join(f"  {item},\n" for item in items) + "]"
    if isinstance(value, str) and len(value) > LONG_TEXT:
        lines = (
            textwrap.wrap(_quoted(p)[1:-1], 98, break_long_words=False, break_on_hyphens=False)
            for p in value.split("\n")
        )
        return '"""\n' + "\n".join(" \\\n".join(paragraph) for paragraph in lines) + '"""'
    return str(value) if isinstance(value, Decimal | date) else _quoted(value)


def _quoted(value: object) -> str:
    # JSON's strings, integers and booleans are TOML's too.
    return json.dumps(value, ensure_ascii=False)


def _comment(text: str) -> str:
    return textwrap.fill(text, 100, initial_indent="# ", subsequent_indent="# ")
