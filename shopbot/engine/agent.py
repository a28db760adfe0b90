"""The agent loop: call the model, run the tools that it asks for, and record everything."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from costlab.core.schema import InputError, digest
from costlab.core.source import Block, Halted, Reply, Request, Source
from costlab.core.tokens import ESTIMATOR, estimate_tokens
from costlab.core.trace import Ending, Event, ModelCall, Retrieval, ToolCall, Trace
from costlab.core.unknown import known_part
from shopbot.engine.language import Reader
from shopbot.engine.prompt import PromptBuilder
from shopbot.engine.release import Release, Tier
from shopbot.engine.retrieval import Passage, PolicyIndex
from shopbot.engine.suite import Carrier, Exchange
from shopbot.engine.tools import TOOLS, MalformedRequest, Toolbox, ToolResult, parse_arguments
from shopbot.engine.world import World

MOST_QUESTION_CHARACTERS = 2000
TOOL_SECONDS = 0.9
HAND_OVER = (
    "I am sorry, I could not finish looking that up. Please choose Contact us in the Help menu, "
    "and a person will take it from here."
)
APOLOGY = "I am sorry about that."
FAILED = "That failed:"
SELF_CHECK = "Check that answer against the records, and give it again."


def clean_question(text: str) -> str:
    if len(text) > MOST_QUESTION_CHARACTERS:
        raise InputError(
            f"That question has {len(text):,} characters. "
            f"Please keep it to {MOST_QUESTION_CHARACTERS:,}."
        )
    kept = "".join(" " if unicodedata.category(char) in ("Cc", "Cs") else char for char in text)
    if not kept.split():
        raise InputError("Type a question first.")
    return " ".join(kept.split())


@lru_cache(maxsize=8)
def reader_for(world: World) -> Reader:
    return Reader(world.language)


@lru_cache(maxsize=16)
def _index(world: World, passage_tokens: int) -> PolicyIndex:
    return PolicyIndex(world.shop.policy_pages, passage_tokens)


def answer(
    world: World,
    release: Release,
    source: Source,
    customer: str,
    question: str,
    history: Sequence[Exchange] = (),
    at: float = 0,
    carrier: Carrier = "up",
) -> Trace:
    """Answer one message. `at` is when it arrives, in seconds on the shop's clock."""
    question = clean_question(question)
    turn = _Turn(world, release, source, customer, question, history, at, carrier)
    text, ending = turn.run()
    return Trace(
        source=source.name,
        price_version=source.price_version,
        estimator=ESTIMATOR,
        customer=customer,
        question=question,
        answer=text,
        ending=ending,
        seconds=round(turn.clock - at, 3),
        blocks=tuple(turn.blocks),
        events=tuple(turn.events),
    )


class _Turn:
    def __init__(
        self,
        world: World,
        release: Release,
        source: Source,
        customer: str,
        question: str,
        history: Sequence[Exchange],
        at: float,
        carrier: Carrier,
    ) -> None:
        self.clock = at
        self.blocks: dict[Block, int] = {}
        self.events: list[Event] = []
        self._release = release
        self._question = question
        self._source = source
        self._index = _index(world, release.retrieval.passage_tokens)
        self._sent_passages: set[Passage] = set()
        self._work: list[Block] = []
        self._tokens_used = 0
        self._attempt = 1
        self._failures: list[ToolResult] = []

        account = world.account(customer)
        history = history[max(len(history) - release.context.history_turns, 0) :]
        meaning = reader_for(world).understand(question, [turn.question for turn in history])
        self._topic = self._first_topic = meaning.topic
        passages = self._search(meaning.search_query, by_tool=False)
        terms = "\n\n".join(world.shop.policy_pages.values()) * release.tools.terms_with_orders
        self._toolbox = Toolbox(account, release.tools, self._search, carrier, terms)
        self._prompt = PromptBuilder(
            world, release.context, account.profile, passages, history, question
        )

    def run(self) -> tuple[str, Ending]:
        limits = self._release.agent
        while True:
            self._work, self._failures = [], []
            outcome = self._try()
            worth_it = (f.may_pass or limits.restart_on == "any_failure" for f in self._failures)
            if self._attempt > limits.restarts or outcome[1] != "answered" or not any(worth_it):
                return outcome
            self._attempt += 1
            self._topic = self._first_topic

    def _try(self) -> tuple[str, Ending]:
        limits = self._release.agent
        last_words = HAND_OVER if limits.when_stopped == "hand_over" else APOLOGY
        failures, checks_left, failure = 0, limits.self_checks, None
        for calls_left in reversed(range(limits.call_cap)):
            if self._tokens_used >= limits.token_cap:
                return last_words, "token_cap"
            retrying = bool(failures if limits.stays_escalated else failure)
            try:
                reply, failure = self._call_model(self._tier(retrying=retrying))
            except Halted as refusal:
                if not any(isinstance(event, ModelCall) for event in self.events):
                    raise
                return str(refusal), "halted"
            if failure:
                failures += 1
                if failures > limits.retries or reply.final:
                    return last_words, "model_failed"
                # A provider's own trouble is nothing for the model to correct.
                if not reply.failure:
                    self._work.append(Block(kind="correction", text=f"{FAILED} {failure}."))
                continue
            if not (reply.tool_requests or (checks_left and calls_left)):
                return reply.text, "cut_off" if reply.cut_off else "answered"
            if reply.text:
                self._work.append(Block(kind="remark", text=reply.text))
            if not reply.tool_requests:
                checks_left -= 1
                self._work.append(Block(kind="correction", text=SELF_CHECK))
            elif not self._run_tools(reply) and self._release.tools.on_failure == "hand_over":
                return HAND_OVER, "tool_failed"
        return last_words, "call_cap"

    def _tier(self, *, retrying: bool) -> Tier:
        model, escalate_to = self._release.model, self._release.agent.escalate_to
        if retrying and escalate_to != "none":
            return escalate_to
        return model.routes.get(self._topic, model.tier) if self._topic else model.tier

    def _deployment(self) -> int:
        """A balancer's choice, which looks random and is the same in every run."""
        model = self._release.model
        if model.pinned or model.deployments == 1:
            return 1
        return int(digest(self._question, str(len(self.events)))[:8], 16) % model.deployments + 1

    def _call_model(self, tier: Tier) -> tuple[Reply, str | None]:
        opening = self._prompt.render(self.clock)
        request = Request(
            model=self._source.model_for(tier),
            blocks=(*opening.blocks, *self._work),
            cached_blocks=opening.cached_blocks,
            cache_lifetime=self._release.context.cache_lifetime,
            max_output_tokens=self._release.model.output_cap,
            batch=self._release.model.batch,
            at=self.clock,
            deployment=self._deployment(),
            thinking=self._release.model.thinking,
            musing=self._release.model.musing,
            meter_limit=self._release.agent.meter_limit,
        )
        reply = self._source.complete(request)
        failure = reply.failure or _fault_in(reply)
        self.events.append(
            ModelCall(
                at=self.clock,
                seconds=reply.seconds,
                model=request.model,
                prompt=tuple(map(self._number, request.blocks)),
                cached_blocks=request.cached_blocks,
                cache_lifetime=request.cache_lifetime,
                cache_eligible=reply.cache_eligible,
                usage=reply.usage,
                charge=reply.charge,
                tool_requests=reply.tool_requests,
                failure=failure,
                remark=reply.text if reply.tool_requests else "",
                request_id=reply.request_id,
                attempt=self._attempt,
                deployment=request.deployment,
            )
        )
        self._wait(reply.seconds)
        self._tokens_used += int(known_part(reply.usage.input + reply.usage.output))
        return reply, failure

    def _run_tools(self, reply: Reply) -> bool:
        """Run one round of tools, and say whether all of them worked."""
        requests = reply.tool_requests
        self._work += [Block(kind="tool_request", text=r.text, tool=r) for r in requests]
        worked = True
        for request in requests:
            result = self._toolbox.run(request)
            block = Block(kind="tool_result", text=result.text, tool=request)
            self._work.append(block)
            self.events.append(
                ToolCall(request=request, result=self._number(block), failed=result.failed)
            )
            worked &= not result.failed
            self._failures += [result] * result.failed
        self._wait(TOOL_SECONDS)
        if not self._release.model.pinned:
            # An unpinned router follows the work, so the model can change mid-answer.
            self._topic = TOOLS[requests[0].name].topic
        return worked

    def _search(self, query: str, by_tool: bool = True) -> str:
        settings = self._release.retrieval
        found = self._index.search(query, settings.passages)
        if settings.drop_duplicates:
            found = [passage for passage in found if passage not in self._sent_passages]
        self._sent_passages.update(found)
        text = "\n\n".join(passage.text for passage in found)
        titles = tuple(passage.title for passage in found)
        self.events.append(
            Retrieval(query=query, passages=titles, tokens=estimate_tokens(text), by_tool=by_tool)
        )
        return text or ("No further passages." if by_tool else "")

    def _number(self, block: Block) -> int:
        return self.blocks.setdefault(block, len(self.blocks))

    def _wait(self, seconds: float) -> None:
        self.clock = round(self.clock + seconds, 3)


def _fault_in(reply: Reply) -> str | None:
    try:
        for request in reply.tool_requests:
            parse_arguments(request)
    except MalformedRequest as fault:
        return str(fault)
    return None
