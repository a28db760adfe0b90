"""Times one player's pages, actions, socket and commands. Run it with `make benchmark`."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import httpx
from websockets.sync.client import connect

from costlab.cli.child import Server, serving
from tests.support import CASE, CASE_URL, costlab, hidden

PLAYERS = 20
REPEATS = 7
LAYERS = ("model", "context", "retrieval", "tools", "agent")
FIX = {"context": "move-greeting", "tools": "basic-profile"}
LONG_QUESTION = "where is the parcel that I ordered from you for my sister last week " * 29

timings: dict[str, list[float]] = defaultdict(list)


@contextmanager
def timed(name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    timings[name].append(time.perf_counter() - start)


class Player:
    def __init__(self, server: Server) -> None:
        self.url = server.url
        self.client = httpx.Client(base_url=server.url, trust_env=False)

    def get(self, name: str, path: str) -> str:
        with timed(f"Page: {name}"):
            return self.client.get(path).raise_for_status().text

    def post(self, name: str, path: str, htmx: bool = False, **data: object) -> str:
        """An action, timed up to the page or fragment that shows its result."""
        headers = {"X-CSRFToken": self.client.cookies["csrftoken"]}
        headers |= {"HX-Request": "true"} if htmx else {}
        with timed(f"Action: {name}"):
            response = self.client.post(path, data=data, headers=headers, follow_redirects=True)
        return response.raise_for_status().text

    def replay(self, name: str, path: str) -> None:
        self.get(name, path)
        cookie = {"Cookie": f"costlab_visitor={self.client.cookies['costlab_visitor']}"}
        address = self.url.replace("http", "ws") + path
        with (
            timed(f"Socket: every frame of {name}"),
            connect(address, origin=self.url, additional_headers=cookie, proxy=None) as socket,
        ):
            assert len(list(socket)) > 1

    def play(self, number: int, experiment: int = 0) -> None:
        self.get("home", "/")
        self.get("prologue", f"/prologue/{number % 3}/cache/?word=word{number}")
        self.get("map", f"{CASE_URL}/")
        self.post("open the case", f"{CASE_URL}/open/")
        self.post("accept the brief", f"{CASE_URL}/case-file/accept/")
        self.post("reproduce", f"{CASE_URL}/crime-scene/reproduce/")
        for layer in LAYERS:
            self.get("exhibits", f"{CASE_URL}/crime-scene/{layer}/")
            self.post("label", f"{CASE_URL}/crime-scene/{layer}/label/", True, label="cleared")
        self.post("hint", f"{CASE_URL}/hint/", True, seen=0)
        self.get("line-up", f"{CASE_URL}/line-up/")
        for suspect, charge in {"model": "small-model", **FIX}.items():
            self.post("accuse", f"{CASE_URL}/line-up/accuse/", suspect=suspect, charge=charge)
        self.post("send to the gate", f"{CASE_URL}/gate/", charge=list(FIX.values()))
        self.replay("a trial chat's Journey", f"/journey/case/{CASE}/gate.1/{number}/")
        self.post("guard", f"{CASE_URL}/guard/", True, guard="steady-prefix")
        self.get("case closed", f"{CASE_URL}/closed/")
        self.get("report", f"{CASE_URL}/report/")
        self.get("open bench", f"{CASE_URL}/open-bench/")
        self.post(
            "a new 60-question trial",
            f"{CASE_URL}/open-bench/",
            **new_settings(number + experiment),
        )

    def chat(self, name: str, questions: list[str]) -> None:
        page = self.get("new chat", "/chat/")
        for number, question in enumerate(questions, 1):
            form = {field: hidden(page, field) for field in ("conversation", "ticket")}
            form |= {"customer": "asha", "release": "healthy", "question": question}
            last = number == len(questions)
            page = self.post(f"ask, last of {name}" if last else "ask", "/chat/ask/", True, **form)
        self.get(f"chat of {name}", f"/chat/{hidden(page, 'conversation')}/")


def new_settings(number: int) -> dict[str, object]:
    """The open bench's form, with a cap that no earlier trial has used."""
    from costlab.paths import fixtures_dir
    from shopbot.engine.world import load_world

    world = load_world(fixtures_dir())
    form = world.healthy.flat() | {"agent.token_cap": 50_000 + number}
    form["context.order"] = ", ".join(form["context.order"])
    return form | {f"tools.{name}": fields for name, fields in world.record_fields.items()}


def cold_trial(times: int) -> float:
    """Seconds to load the fixtures, run both releases and decide, in a process that has not yet."""
    from cases.catalogue import find_case
    from cases.dossier import Dossier
    from costlab.paths import fixtures_dir
    from shopbot.engine.runs import Runner
    from shopbot.engine.world import load_world

    start = time.perf_counter()
    dossier = Dossier(find_case(fixtures_dir(), CASE), load_world(fixtures_dir()), Runner())
    dossier.trial_questions = tuple(
        question.model_copy(update={"id": f"{question.id}-{n}", "text": question.text + " !" * n})
        for question in dossier.trial_questions
        for n in range(times)
    )
    assert dossier.trial(dossier.shipped).decision.verdict == "BLOCK"
    return time.perf_counter() - start


def megabytes(server: Server) -> int:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(server.process.pid)])) // 1024


def time_server() -> list[str]:
    for _ in range(3):
        with tempfile.TemporaryDirectory() as data:
            for name in ("first start", "later start"):
                start = time.perf_counter()
                with serving(data) as server:
                    httpx.get(f"{server.url}/healthz", trust_env=False).raise_for_status()
                    timings[f"Server: {name}"].append(time.perf_counter() - start)
    with tempfile.TemporaryDirectory() as data, serving(data) as server:
        ready = megabytes(server)
        for number in range(PLAYERS):
            player = Player(server)
            player.play(number)
            player.chat("3 questions", [f"where is order {4100 + number}", "cancel it", "thanks"])
            player.chat("30 questions", [f"can I return order {4000 + n}" for n in range(30)])
            player.chat("one 2,000-character question", [f"{number} {LONG_QUESTION}"])
        return [f"Memory: {ready} MB when ready, {megabytes(server)} MB after {PLAYERS} games."]


def time_commands() -> None:
    for _ in range(REPEATS):
        for times in (1, 10):
            command = [sys.executable, "-m", "benchmarks.solo", str(times)]
            name = f"Trial: {60 * times} questions, nothing cached"
            timings[name].append(json.loads(subprocess.check_output(command)))
        for name, arguments in {
            "chat": ["chat", "Where is my order?"],
            "case trial": ["case", "trial", CASE],
            "case check": ["case", "check"],
        }.items():
            with timed(f"Command: {name}, whole process"):
                costlab(*arguments, "--json").check_returncode()


def main() -> None:
    notes = time_server()
    time_commands()
    print("| What | Median, ms | Slowest, ms |\n|---|--:|--:|")
    for name, seconds in sorted(timings.items()):
        print(f"| {name} | {statistics.median(seconds) * 1000:,.0f} | {max(seconds) * 1000:,.0f} |")
    print("", *notes, sep="\n")


if __name__ == "__main__":
    if sys.argv[1:]:
        print(cold_trial(int(sys.argv[1])))
    else:
        main()
