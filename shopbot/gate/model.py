"""ShopBot's synthetic model, behind the gateway, where it has only the request to go by."""

from collections.abc import Iterator
from functools import cache
from typing import cast

from costlab.core.schema import compact
from costlab.core.source import Block, BlockKind, ToolRequest
from costlab.paths import fixtures_dir
from costlab.providers.gateway.apis.api import Said
from costlab.providers.gateway.asked import Asked
from shopbot.engine.agent import FAILED, SELF_CHECK, reader_for
from shopbot.engine.release import Tier
from shopbot.engine.synthetic.situation import Situation
from shopbot.engine.synthetic.source import respond
from shopbot.engine.world import World, load_world

OPENINGS: dict[str, BlockKind] = {"# ": "passages", "Today is": "session"}


@cache
def _world() -> World:
    return load_world(fixtures_dir())


def answer(asked: Asked) -> Said:
    models = _world().shop.models
    traits = models.get(cast(Tier, asked.model), models["standard"])
    situation = Situation(
        list(_blocks(asked)), reader_for(_world()), weighs_rules=traits.weighs_rules
    )
    text, wanted = respond(situation)
    return Said(text, [_as_an_object(request) for request in wanted])


def _blocks(asked: Asked) -> Iterator[Block]:
    spoken = [
        p for p in asked.pieces if p.role == "user" and not p.text.startswith((FAILED, SELF_CHECK))
    ]
    is_earlier = True
    for piece in asked.pieces:
        kind: BlockKind
        match piece.role:
            case "system":
                kind = next(
                    (k for o, k in OPENINGS.items() if piece.text.startswith(o)), "instructions"
                )
            case "user" if piece is spoken[-1]:
                kind, is_earlier = "question", False
            case "user":
                kind = "earlier_question" if is_earlier else "correction"
            case "assistant":
                kind = "earlier_answer" if is_earlier else "remark"
            case _:
                kind = piece.role
        yield Block(kind=kind, text=piece.text, tool=piece.tool)


def _as_an_object(request: ToolRequest) -> ToolRequest:
    """This API cannot carry broken JSON, so a fumble becomes an argument that no tool takes."""
    fumbled = {"arguments": compact({"fumbled": request.arguments})}
    return request if request.arguments.endswith("}") else request.model_copy(update=fumbled)
