"""Lays out the part of a prompt that comes before the tool work, as the release says."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from string import Template

from costlab.core.source import Block
from shopbot.engine.release import ContextSettings
from shopbot.engine.shop import Profile
from shopbot.engine.suite import Exchange
from shopbot.engine.tools import DEFINITIONS
from shopbot.engine.world import World


@dataclass(frozen=True)
class Opening:
    blocks: tuple[Block, ...]
    cached_blocks: int


class PromptBuilder:
    def __init__(
        self,
        world: World,
        settings: ContextSettings,
        profile: Profile,
        passages: str,
        history: Sequence[Exchange],
        question: str,
    ) -> None:
        prompts = world.prompts
        self._settings = settings
        self._started = world.shop.now
        self._facts = {
            "name": profile.display_name,
            "tier": profile.loyalty_tier,
            "date": world.shop.now.date().isoformat(),
        }
        self._templates = {
            "instructions": _instructions(world, settings),
            "greeting": "" if settings.greeting == "none" else prompts.greetings[settings.greeting],
            "session": prompts.session,
        }
        self._passages = passages
        self._conversation = [
            block
            for exchange in history
            for block in (
                Block(kind="earlier_question", text=exchange.question),
                Block(kind="earlier_answer", text=exchange.answer),
            )
        ] + [Block(kind="question", text=question)]

    def render(self, at: float) -> Opening:
        """Templates are filled in anew for each call, so one with the time in it changes."""
        time = f"{self._started + timedelta(seconds=at):%H:%M:%S}"
        blocks = [Block(kind="tools", text=DEFINITIONS)]
        cached_blocks = 0
        for section in self._settings.order:
            text = self._passages if section == "passages" else self._templates[section]
            if section != "passages" and "$" in text:
                text = Template(text).safe_substitute(self._facts, time=time)
            if text:
                blocks.append(Block(kind=section, text=text))
            if section == self._settings.cache_after:
                cached_blocks = len(blocks)
        return Opening((*blocks, *self._conversation), cached_blocks)


def _instructions(world: World, settings: ContextSettings) -> str:
    prompts, length = world.prompts, settings.instructions
    note = prompts.note.replace("$words", str(settings.note_words))
    note += prompts.recap * settings.note_recaps
    parts = [
        prompts.instructions["short" if length == "short" else "standard"],
        prompts.when_stuck.get(settings.when_stuck, ""),
        note * bool(settings.note_words),
        *(world.shop.policy_pages.values() if length == "handbook" else ()),
    ]
    return "\n\n".join(filter(None, parts))
