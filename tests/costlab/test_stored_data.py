"""What each release stored still opens, with everything in it."""

import gzip
import html
import json
import sqlite3
import uuid
from contextlib import closing, contextmanager
from datetime import datetime

import httpx

from cases.catalogue import read_case
from cases.dossier import Dossier
from costlab.cli.child import serving
from costlab.paths import ROOT
from costlab.pipeline.decide import verify
from costlab.pipeline.history import Entry
from costlab.pipeline.project import open_project
from costlab.pipeline.signing import unseal
from shopbot.engine.runs import Runner
from tests.support import CASE, CASE_URL

FIRST = ROOT / "tests/data/releases/0.1"


@contextmanager
def restored(name, folder, query):
    """Gives a row of the query, and a check that pages say what they should to its visitor."""
    with closing(sqlite3.connect(folder / "costlab.sqlite3")) as database:
        database.executescript(gzip.decompress((FIRST / name).read_bytes()).decode())
        token, *row = database.execute(query).fetchone()
    cookies = {"costlab_visitor": token}
    with (
        serving(folder) as server,
        httpx.Client(base_url=server.url, cookies=cookies, trust_env=False) as client,
    ):

        def check(pages):
            for path, phrases in pages.items():
                page = html.unescape(client.get(path).raise_for_status().text)
                assert [phrase for phrase in phrases if phrase not in page] == [], path

        yield row, check


def test_a_game_and_a_chat_from_0_1_open_whole(tmp_path):
    query = (
        "select token, chat.id, turn.id from shopbot_visitor visitor"
        " join shopbot_conversation chat on chat.visitor_id = visitor.id"
        " join shopbot_turn turn on turn.conversation_id = chat.id"
    )
    with restored("first-case.sql.gz", tmp_path, query) as ((chat, turn), check):
        check(
            {
                f"{CASE_URL}/report/": [
                    "with 2 Lives left",
                    "$0.007480",
                    "begins with the same prefix",
                ],
                f"{CASE_URL}/closed/": ["Your note said: Alibi unclear"],
                f"{CASE_URL}/verdict/1/": ["This release does not ship"],
                f"/journey/case/{CASE}/scene/0/?step=2": ["first differ at byte"],
                f"/chat/{uuid.UUID(chat)}/": ["Where is my order?", "TRK12575954"],
                f"/journey/chat/{uuid.UUID(turn)}/": ["Where is my order?"],
            }
        )


def test_rooms_the_campaign_and_an_upload_from_0_1_open_whole(tmp_path):
    query = (
        "select token, upload.id, talk.key, workshop.key from shopbot_visitor, game_upload upload,"
        " rooms_room talk, rooms_room workshop where talk.kind = 'talk' and workshop.in_teams"
    )
    with restored("rooms-and-campaign.sql.gz", tmp_path, query) as ((log, talk, workshop), check):
        check(
            {
                "/cases/": ["3 of"],
                "/cases/green-tick/desk/1/": ["you said PASS", "+13%"],
                f"/host/rooms/{talk}/results.csv": ['"Tools",1,"yes"'],
                f"/host/rooms/{talk}/stage/": ["Who did it?", "100%"],
                f"/host/rooms/{workshop}/board/": ["Owls", "Send everything to the small model"],
                f"/bill/{uuid.UUID(log)}/": ["2027-01-04"],
            }
        )


def test_evidence_and_history_from_0_1_still_verify():
    project, evidence = open_project(FIRST / "gate"), FIRST / "gate/evidence.json"
    signed = json.loads(evidence.read_text())["signed"]
    report = verify(
        project, evidence, signed["candidate"], datetime.fromisoformat(signed["began_at"])
    )
    assert (report.decision.release_admissible, report.fields["candidate"]["cases"]) == (True, 12)
    [history] = project.folder.glob("?" * 32 + ".jsonl")
    entries = [
        unseal(Entry, line, project.registry.keys) for line in history.read_bytes().splitlines()
    ]
    assert sum(entry.conversation is not None for entry in entries) == len(signed["conversations"])


def test_a_case_file_from_0_1_still_plays(world):
    dossier = Dossier(read_case(ROOT / "fixtures", FIRST / "case.toml"), world, Runner())
    verdicts = [dossier.trial(each).decision.verdict for each in (dossier.shipped, dossier.mended)]
    assert verdicts == ["BLOCK", "PASS"]
