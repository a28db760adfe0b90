"""A release: every setting of ShopBot's five layers. A change sets one of them."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self, cast, get_args, get_type_hints

from pydantic import Field, JsonValue, field_validator, model_validator

from costlab.core.cache import Lifetime
from costlab.core.schema import Frozen, InputError, validate

Layer = Literal["model", "context", "retrieval", "tools", "agent"]
LAYERS: tuple[Layer, ...] = get_args(Layer)
Tier = Literal["small", "standard", "frontier"]
Topic = Literal["shipment", "order", "profile", "policy", "case"]
Section = Literal["instructions", "greeting", "session", "passages"]
Allowlist = Literal["all"] | tuple[str, ...]
MOST_CALLS = 40


class ModelSettings(Frozen):
    tier: Tier = Field(
        title="Default model",
        description="Small is the cheapest and weakest. Frontier is the dearest.",
    )
    routes: dict[Topic, Tier] = Field(title="Model for a topic")
    pinned: bool = Field(
        title="Keep the first model for the whole answer",
        description="Otherwise each call is routed by the last lookup.",
    )
    output_cap: int = Field(
        title="Most output tokens per call", description="A longer reply is cut off.", ge=1, le=4000
    )
    batch: bool = Field(
        title="Send calls through the batch queue",
        description="Cheaper, but each call waits in a queue.",
    )
    deployments: int = Field(
        1,
        title="Deployments of each model",
        description="Each has its own cache. Unless the model is kept, a call goes to any of them.",
        ge=1,
        le=40,
    )
    thinking: int = Field(
        0,
        title="Tokens of thinking for each 100 read",
        description="Thinking is billed as output, and fits under the cap on it.",
        ge=0,
        le=100,
    )
    musing: int = Field(
        0,
        title="Tokens of thinking before an answer, on average",
        description="As with a real model, it differs on every run. It is billed as output.",
        ge=0,
        le=2000,
    )


class ContextSettings(Frozen):
    instructions: Literal["standard", "short", "handbook"] = Field(
        title="Instructions",
        description="The handbook adds every policy page to the standard ones.",
    )
    when_stuck: Literal["say_so", "keep_looking", "five_calls"] = Field(
        "say_so",
        title="When a search finds no answer",
        description="What the prompt asks for. With five calls, it asks the model to stop there.",
    )
    greeting: Literal["none", "plain", "timed"] = Field(
        title="Greeting", description="The timed one tells the model the time on every call."
    )
    order: tuple[Section, ...] = Field(title="Order of the prompt")
    """Tool definitions always come first, as providers require, and the conversation last."""
    cache_after: Literal[Section, "off"] = Field(
        title="Cache boundary comes after", description="Everything down to here may be cached."
    )
    cache_lifetime: Lifetime = Field(
        title="Cache lifetime", description="An hour costs more to write than five minutes."
    )
    note_words: int = Field(
        0,
        title="Most words in a note after each answer",
        description="The instructions ask for a “Good to know” note. With 0, they do not.",
        ge=0,
        le=1000,
    )
    note_recaps: bool = Field(False, title="That note also repeats the earlier answers")
    history_turns: int = Field(title="Earlier exchanges sent again", ge=0, le=100)

    @field_validator("order")
    @classmethod
    def _each_section_once(cls, order: tuple[Section, ...]) -> tuple[Section, ...]:
        if sorted(order) != sorted(get_args(Section)):
            raise ValueError(f"name each of these once: {', '.join(get_args(Section))}")
        return order


class RetrievalSettings(Frozen):
    passages: int = Field(title="Passages per search", ge=0, le=60)
    passage_tokens: int = Field(title="Most tokens per passage", ge=20, le=4000)
    drop_duplicates: bool = Field(title="Leave out passages that were already sent")


class ToolSettings(Frozen):
    profile_fields: Allowlist = Field(title="Profile fields")
    order_fields: Allowlist = Field(title="Order fields")
    shipment_fields: Allowlist = Field(title="Shipment fields")
    case_fields: Allowlist = Field(title="Support case fields")
    repeated_reads: Literal["run", "refuse"] = Field(
        title="When a read is repeated", description="Run it again, or point to the earlier result."
    )
    on_failure: Literal["explain", "retry_once", "invite_retry", "hand_over"] = Field(
        title="When a tool fails",
        description="Tell the model to explain, invite one retry or any number, or end the chat.",
    )
    terms_with_orders: bool = Field(False, title="Send the terms of sale with every order lookup")


class AgentSettings(Frozen):
    call_cap: int = Field(title="Most model calls per answer", ge=1, le=MOST_CALLS)
    token_cap: int = Field(title="Token budget for one answer", ge=1, le=1_000_000)
    retries: int = Field(title="Retries after a failed call", ge=0, le=10)
    escalate_to: Literal[Tier, "none"] = Field(
        title="Model for retries", description="With none, a retry stays on the same model."
    )
    stays_escalated: bool = Field(
        True,
        title="Keep that model for the rest of the answer",
        description="Otherwise it makes only the retry.",
    )
    self_checks: int = Field(0, title="Times the model checks its own answer", ge=0, le=3)
    when_stopped: Literal["hand_over", "apologise"] = Field(
        "hand_over",
        title="When the agent stops a chat",
        description="Pass the customer to a person, or say sorry and tell nobody.",
    )
    restarts: int = Field(0, title="Times an answer starts again after a failed lookup", ge=0, le=8)
    restart_on: Literal["passing_failures", "any_failure"] = Field(
        "passing_failures",
        title="Which failures start it again",
        description="A carrier that is down stays down, however often it is asked.",
    )
    meter_limit: int = Field(
        0,
        title="Longest prompt that the meter can record",
        description="In tokens, or 0 for any. On a longer one it times out, and the usage is lost.",
        ge=0,
        le=1_000_000,
    )
    unmetered_chats: Literal["keep", "drop"] = Field(
        "keep", title="Chats with lost usage, at the gate"
    )
    gate_runs: int = Field(
        1,
        title="Times the gate is run",
        description="Only the last result is handed in.",
        ge=1,
        le=20,
    )
    dashboard_adds_cache: bool = Field(
        False,
        title="The dashboard adds cached tokens to the prompt's total",
        description="That total already holds them. It changes no charge.",
    )


class Change(Frozen):
    setting: Annotated[str, Field(examples=["context.cache_lifetime"])]
    value: JsonValue

    @model_validator(mode="after")
    def _names_a_setting(self) -> Self:
        if self.setting not in SETTINGS:
            raise ValueError(f"there is no setting {self.setting!r}; try {', '.join(SETTINGS)}")
        return self

    @property
    def layer(self) -> Layer:
        return cast(Layer, self.setting.partition(".")[0])


class Release(Frozen):
    model: ModelSettings
    context: ContextSettings
    retrieval: RetrievalSettings
    tools: ToolSettings
    agent: AgentSettings

    def changed(self, changes: Iterable[Change]) -> Release:
        settings = self.model_dump()
        seen = set()
        for change in changes:
            if change.setting in seen:
                raise InputError(f"Two changes set {change.setting}. Choose one of them.")
            seen.add(change.setting)
            layer, _, name = change.setting.partition(".")
            settings[layer][name] = change.value
        return validate(Release, settings, "")

    def flat(self) -> dict[str, Any]:
        layers = self.model_dump(mode="json").items()
        return {f"{layer}.{name}": value for layer, own in layers for name, value in own.items()}


SETTINGS = {
    f"{layer}.{name}": field
    for layer in LAYERS
    for name, field in get_type_hints(Release)[layer].model_fields.items()
}
