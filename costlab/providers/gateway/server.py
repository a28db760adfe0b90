"""The metering gateway. An application reaches a model only with a ticket for one conversation."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from decimal import Decimal
from time import monotonic

from aiohttp import web

from costlab.core import pricing
from costlab.core.gate.record import MeteredCall
from costlab.core.pricing import Work
from costlab.core.schema import InputError
from costlab.core.source import Halted
from costlab.providers import metering
from costlab.providers.gateway.apis import BY_PATH, BY_PROVIDER
from costlab.providers.gateway.asked import Asked, read_request
from costlab.providers.gateway.purse import Purse
from costlab.providers.gateway.relay import refusal, relay
from costlab.providers.gateway.upstream import Upstream
from costlab.providers.tariff import Tariff
from costlab.providers.transport import Attempt, parsed

LARGEST_REQUEST_BYTES = 8_000_000
TOO_MANY_CALLS = "it made too many calls"
NOT_ALLOWED = "it made a request that is not allowed"
NO_ROOM = "a budget had no room for its next call"
OUTPUT_CAPPED = "its reply reached the gate's own cap on output"


@dataclass(frozen=True)
class Terms:
    """On which one provider may be used."""

    tariff: Tariff
    models: Collection[str]
    output_tokens: int
    extra_fields: Collection[str] = ()
    unbilled_statuses: Collection[int] = ()


@dataclass
class Ticket:
    upstream: Upstream
    most_calls: int
    purses: tuple[Purse, ...]
    token: str = field(default_factory=lambda: f"costlab-{secrets.token_hex(16)}")
    tries: int = 0
    asked: list[Asked] = field(default_factory=list)
    calls: list[MeteredCall] = field(default_factory=list)
    last_status: int | None = None
    """Of the provider's last refusal."""
    empty_purse: Purse | None = None
    stops: dict[str, str] = field(default_factory=dict)
    """Why the gateway got in its way, in general and in words that can quote the request."""
    in_flight: set[asyncio.Task[web.StreamResponse]] = field(default_factory=set)


class Gateway:
    def __init__(self, terms: Mapping[str, Terms]) -> None:
        self._terms = terms
        self._tickets: dict[str, Ticket] = {}
        self._url = ""

    @asynccontextmanager
    async def serving(self, host: str) -> AsyncIterator[None]:
        app = web.Application(client_max_size=LARGEST_REQUEST_BYTES)
        app.router.add_route("*", "/{path:.*}", self._handle)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, host, 0).start()
            except OSError as error:
                raise InputError(
                    f"The gateway cannot listen on {host}: {error.strerror}."
                ) from error
            self._url = f"http://{host}:{runner.addresses[0][1]}"
            yield
        finally:
            await runner.cleanup()

    @asynccontextmanager
    async def admitting(self, ticket: Ticket) -> AsyncIterator[dict[str, str]]:
        """Gives the variables that the official clients read."""
        self._tickets[ticket.token] = ticket
        try:
            yield {
                f"{provider.upper()}_{name}": value
                for provider, api in BY_PROVIDER.items()
                for name, value in (
                    ("BASE_URL", self._url + api.base_path),
                    ("API_KEY", ticket.token),
                )
            }
        finally:
            del self._tickets[ticket.token]
        # A call that the application walked away from is still paid for.
        await asyncio.gather(*ticket.in_flight)

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        given = request.headers.get("x-api-key") or request.headers.get("authorization", "")
        ticket = self._tickets.get(given.removeprefix("Bearer "))
        if ticket is None:
            return refusal(401, "This key is not that of a conversation in progress.")
        ticket.tries += 1
        if ticket.tries > ticket.most_calls:
            return _stop(ticket, TOO_MANY_CALLS, f"The cap is {ticket.most_calls} calls.")
        ticket.in_flight.add(call := asyncio.create_task(self._call(request, ticket)))
        return await call

    async def _call(self, request: web.Request, ticket: Ticket) -> web.StreamResponse:
        try:
            asked, size = await self._read(request)
            ticket.asked.append(asked)
            terms = self._allowing(asked)
        except InputError as error:
            return _stop(ticket, NOT_ALLOWED, str(error))
        output_cap, spent, held = asked.output_cap or terms.output_tokens, Decimal(0), []
        worst = Decimal(0)
        try:
            worst = terms.tariff.worst_case(asked.model, size, output_cap)
            for purse in ticket.purses:
                await purse.reserve(worst)
                held.append(purse)
            start = monotonic()
            response, attempt = await relay(request, ticket.upstream, asked, output_cap)
            call = _metered(asked, terms, attempt, response.status, worst, monotonic() - start)
            spent = call.spent
        except Halted as error:
            ticket.empty_purse = next((purse for purse in ticket.purses if purse not in held), None)
            return _stop(ticket, NO_ROOM, str(error))
        finally:
            for purse in held:
                purse.settle(worst, spent)
        ticket.calls.append(call)
        ticket.last_status = attempt.status
        if asked.output_cap is None and call.usage.output == output_cap:
            ticket.stops[OUTPUT_CAPPED] = "Give the request an output cap of its own."
        return response

    async def _read(self, request: web.Request) -> tuple[Asked, int]:
        api = BY_PATH.get(request.path) if request.method == "POST" else None
        if api is None:
            raise InputError(f"The gateway takes only a POST to {', '.join(BY_PATH)}.")
        if api.provider not in self._terms:
            raise InputError(f"The gate has no [providers.{api.provider}].")
        try:
            raw = await request.read()
        except (web.HTTPException, web.RequestPayloadError, ConnectionError) as error:
            raise InputError(
                f"The request is cut off, or over {LARGEST_REQUEST_BYTES:,} bytes."
            ) from error
        if (body := parsed(raw)) is None:
            raise InputError("The request is not a JSON object.")
        return read_request(api, body, self._terms[api.provider].extra_fields), len(raw)

    def _allowing(self, asked: Asked) -> Terms:
        terms = self._terms[asked.api.provider]
        if asked.model not in terms.models:
            raise InputError(f"The model {asked.model!r:.80} is not allowed for this data.")
        # Lowering it would measure a cheaper application than the one that will be released.
        if (asked.output_cap or 0) > terms.output_tokens:
            raise InputError(
                f"It asks for more than the cap of {terms.output_tokens:,} output tokens."
            )
        return terms


def _stop(ticket: Ticket, kind: str, message: str) -> web.Response:
    ticket.stops.setdefault(kind, message)
    return refusal(400, message)


def _metered(
    asked: Asked, terms: Terms, attempt: Attempt, status: int, worst: Decimal, seconds: float
) -> MeteredCall:
    form = asked.api.format
    is_unbilled = attempt.turned_away or (attempt.status in terms.unbilled_statuses)
    if is_unbilled and not form.usage_in(attempt.body):
        work, attempt = Work(asked.model, metering.NOTHING), replace(attempt, sent=False)
    else:
        work = metering.work_of(form, attempt, asked.model, asked.lifetime_of_writes)
        attempt = replace(attempt, turned_away=False)
    if attempt.sent and work.usage.input == 0:
        work = replace(work, usage=work.usage.unknown("the provider counted no input at all"))
    charge = terms.tariff.charge(work) if attempt.sent else {}
    return MeteredCall(
        model=asked.model,
        status=status,
        failed=attempt.failure is not None,
        streamed=asked.streams,
        request_id=attempt.request_id,
        usage=work.usage,
        charge=charge,
        spent=metering.settlement(worst, attempt, pricing.total(charge), work.usage).spent,
        milliseconds=round(seconds * 1000),
    )
