"""What the metering gateway adds to a call, against the same call made straight to the upstream."""

import asyncio
import json
import multiprocessing
import statistics
import time
from decimal import Decimal
from itertools import product
from multiprocessing.connection import Connection
from pathlib import Path

import aiohttp
import httpx
from pydantic import AnyHttpUrl

from costlab.pipeline.settings import Provider as Settings
from costlab.providers.gateway.purse import Purse
from costlab.providers.gateway.server import Gateway, Terms, Ticket
from costlab.providers.gateway.upstream import Line, LiveUpstream
from costlab.providers.tariff import Tariff
from tests.provider import Provider, Say

CALLS = 300
MODELS = {"openai": "gpt-4.1-mini", "anthropic": "claude-haiku-4-5"}
PATHS = {"openai": "/v1/chat/completions", "anthropic": "/v1/messages"}


async def serve(url: str, pipe: Connection) -> None:
    """With list prices, as a real run has."""
    terms, lines = {}, {}
    for name, model in MODELS.items():
        listed = Settings.model_validate({"models": {model: {"data_classes": []}}})
        home = f"https://api.{name}.com/v1"
        terms[name] = Terms(Tariff(listed, Path(), home, ""), [model], 1000)
        lines[name] = Line.to(name, listed.model_copy(update={"url": AnyHttpUrl(f"{url}/v1")}))
    gateway = Gateway(terms)
    async with gateway.serving("127.0.0.1"), aiohttp.ClientSession() as session:
        ticket = Ticket(LiveUpstream(session, lines), 10**6, (Purse("", Decimal(10**5)),))
        async with gateway.admitting(ticket) as variables:
            pipe.send(variables)
            await asyncio.to_thread(pipe.recv)


def gateway_process(url: str, pipe: Connection) -> None:
    asyncio.run(serve(url, pipe))


def main() -> None:
    ours, theirs = multiprocessing.Pipe()
    with Provider() as provider, httpx.Client(trust_env=False) as client:
        provider.improvise = lambda _: Say()
        multiprocessing.Process(target=gateway_process, args=(provider.url, theirs)).start()
        variables = ours.recv()
        print("| API | Prompt | Streamed | Added, median ms | p95 |")
        for name, turns, stream in product(MODELS, (10, 100), (False, True)):
            messages = [{"role": "user", "content": "A sentence of the prompt. " * 40}] * turns
            body = {
                "model": MODELS[name],
                "max_tokens": 100,
                "messages": messages,
                "stream": stream,
            }
            raw, added = json.dumps(body, separators=(",", ":")), []
            for _ in range(CALLS):
                times = []
                for url in (provider.url, variables["ANTHROPIC_BASE_URL"]):
                    start, key = time.perf_counter(), {"x-api-key": variables["ANTHROPIC_API_KEY"]}
                    client.post(url + PATHS[name], content=raw, headers=key).raise_for_status()
                    times.append(time.perf_counter() - start)
                added.append(1000 * (times[1] - times[0]))
                provider.received.clear()
            median, p95 = statistics.median(added), statistics.quantiles(added, n=20)[-1]
            print(f"| {name} | {len(raw) // 1000} kB | {stream} | {median:.1f} | {p95:.1f} |")
        ours.send("done")


if __name__ == "__main__":
    main()
