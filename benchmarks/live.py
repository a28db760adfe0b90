"""Times our own share of a live call, against a provider that answers at once, and receipts."""

import json
import random
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

from benchmarks.campaign import seconds_for
from benchmarks.rooms import row, spread
from costlab.cli.child import COSTLAB, serving
from costlab.paths import ROOT
from tests.people import Person, host_of
from tests.provider import APIS, ENVIRONMENT, Provider, Say, body_for

ANSWERS = 25
LOOKUPS = 4
SLOW_CHATS = 50
MODELS = {
    "anthropic": "claude-haiku-4-5",
    "bedrock": "us.amazon.nova-pro-v1:0",
    "openai": "gpt-5.6",
}


def overhead(host: Person, provider: Provider, folder: Path, api: str) -> None:
    """From one call's arrival to the next: settling, the lookup, the prompt, reserving, sending."""
    provider.turn_on(folder, cap=1000, api=api)
    gaps = []
    for _ in range(ANSWERS // len(APIS)):
        provider.received.clear()
        provider.script = [*[Say(tool=("get_orders", {}))] * LOOKUPS, Say()]
        asked = host.ask()
        time.sleep(0.4)  # As the page does, before it first polls.
        host.wait(asked)
        gaps += [after.at - before.at for before, after in pairwise(provider.received)]
    row(f"Our own time for each call, {api}", spread(gaps))


def beside_slow_calls(host: Person, url: str, provider: Provider) -> None:
    room, bystander = host.open_room("100"), Person(url)
    players = [Person(url).join(room) for _ in range(SLOW_CHATS)]
    provider.script = [Say(wait=60)] * SLOW_CHATS

    def poll(player: Person) -> None:
        path = player.ask().text.split('hx-get="')[1].partition('"')[0]
        while not provider.hurry.wait(0.4):
            player.get(path)

    with ThreadPoolExecutor(SLOW_CHATS) as pool:
        polling = pool.map(poll, players)
        time.sleep(3)
        pages = [seconds_for(bystander.get, "/cases/") for _ in range(200)]
        provider.hurry.set()
        list(polling)
    row(f"Another player's page, while {SLOW_CHATS} wait for a model", spread(pages))


def responses(count: int) -> str:
    draw = random.Random(count)
    lines = []
    for api in draw.choices(APIS, k=count):
        usage = (draw.randrange(9000), 0, draw.randrange(9000), draw.randrange(900))
        body = body_for(api, Say(usage=usage)) | {"model": MODELS[api]}
        lines.append(json.dumps(body | {"created": 1_798_000_000 + draw.randrange(86_400)}))
    return "\n".join(lines)


def receipts(host: Person, folder: Path) -> None:
    def run(path: Path) -> None:
        subprocess.run([*COSTLAB, "receipt", path, "--json"], check=True, capture_output=True)

    sample = ROOT / "fixtures/responses/anthropic.json"
    row("costlab receipt, one response", spread([seconds_for(run, sample) for _ in range(15)]))
    for count in (10_000, 100_000):
        (path := folder / "responses.jsonl").write_text(responses(count))
        row(f"costlab receipt, {count:,}", spread([seconds_for(run, path) for _ in range(3)]))
    for count in (1, 1000):
        text = responses(count)
        pasted = [seconds_for(lambda t=text: host.post("/receipt/", response=t)) for _ in range(15)]
        row(f"The receipt page, {count:,} pasted", spread(pasted))


if __name__ == "__main__":
    print("| What | Measured |\n|---|---|")
    with (
        tempfile.TemporaryDirectory() as data,
        serving(data, **ENVIRONMENT) as server,
        Provider() as loopback,
    ):
        for name in APIS:
            overhead(host_of(server), loopback, Path(data), name)
        beside_slow_calls(host_of(server), server.url, loopback)
        receipts(host_of(server), Path(data))
