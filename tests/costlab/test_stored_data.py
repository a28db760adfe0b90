"""A database from each release still opens, with everything in it."""

import gzip
import sqlite3
import uuid
from contextlib import closing

import httpx

from costlab.cli.child import serving
from costlab.paths import ROOT
from tests.support import CASE, CASE_URL


def test_a_game_and_a_chat_from_0_1_open_whole(tmp_path):
    dump = gzip.decompress((ROOT / "tests/data/release-0.1.sql.gz").read_bytes()).decode()
    with closing(sqlite3.connect(tmp_path / "costlab.sqlite3")) as database:
        database.executescript(dump)
        token, chat, turn = database.execute(
            "select token, chat.id, turn.id from shopbot_visitor visitor"
            " join shopbot_conversation chat on chat.visitor_id = visitor.id"
            " join shopbot_turn turn on turn.conversation_id = chat.id"
        ).fetchone()
    pages = {
        f"{CASE_URL}/report/": ["with 2 Lives left", "$0.007480", "begins with the same prefix"],
        f"{CASE_URL}/closed/": ["Your note said: Alibi unclear"],
        f"{CASE_URL}/verdict/1/": ["This release does not ship"],
        f"/journey/case/{CASE}/scene/0/?step=2": ["first differ at byte"],
        f"/chat/{uuid.UUID(chat)}/": ["Where is my order?", "TRK12575954"],
        f"/journey/chat/{uuid.UUID(turn)}/": ["Where is my order?"],
    }
    with (
        serving(tmp_path) as server,
        httpx.Client(
            base_url=server.url, cookies={"costlab_visitor": token}, trust_env=False
        ) as client,
    ):
        for path, phrases in pages.items():
            page = client.get(path).raise_for_status().text
            assert [phrase for phrase in phrases if phrase not in page] == [], path
