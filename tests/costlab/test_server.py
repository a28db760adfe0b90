"""The real server, over real sockets."""

import json
import re
import stat
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from socket import create_connection

import httpx
import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.frames import Frame, Opcode
from websockets.sync.client import connect

from costlab.cli.child import serving
from tests.people import Person, host_of
from tests.support import CASE, CASE_URL, costlab, hidden

SCENE = f"/journey/case/{CASE}/scene/0/"
GOODBYE = Frame(Opcode.CLOSE, b"\x03\xe8")


def browser(server, **options):
    return httpx.Client(base_url=server.url, follow_redirects=True, trust_env=False, **options)


def reach_lineup(client):
    client.headers["X-CSRFToken"] = hidden(client.get(f"{CASE_URL}/").text, "csrfmiddlewaretoken")
    for step in ("open", "case-file/accept", "crime-scene/reproduce"):
        client.post(f"{CASE_URL}/{step}/").raise_for_status()
    return client


def frames(server, client, path=SCENE, origin=None):
    cookie = "; ".join(f"{name}={value}" for name, value in client.cookies.items())
    address = server.url.replace("http", "ws") + path
    headers = {"Cookie": cookie}
    with connect(
        address, origin=origin or server.url, additional_headers=headers, proxy=None
    ) as ws:
        return [json.loads(message) for message in ws]


@pytest.fixture
def player(server):
    with browser(server) as client:
        yield reach_lineup(client)


def test_a_first_start_makes_a_private_secret_and_a_restart_keeps_progress(tmp_path):
    with serving(tmp_path) as first, browser(first) as client:
        assert client.get("/healthz").status_code == 200
        reach_lineup(client).post(
            f"{CASE_URL}/line-up/accuse/", data={"suspect": "model", "charge": "small-model"}
        )
        first.process.kill()
    secret = tmp_path / "secret-key"
    assert stat.S_IMODE(secret.stat().st_mode) == 0o600
    before = secret.read_text()
    runserver = (sys.executable, "manage.py", "runserver", "--noreload", "127.0.0.1:0")
    with (
        serving(tmp_path, command=runserver) as second,
        browser(second, cookies=client.cookies) as client,
    ):
        assert "2 Lives" in client.get(f"{CASE_URL}/lab/").text
        assert frames(second, client)
    assert len(before) >= 50
    assert secret.read_text() == before


def test_the_hosted_set_up_passes_djangos_deployment_checks(tmp_path):
    hosted = {"COSTLAB_DATA_DIR": str(tmp_path), "COSTLAB_PUBLIC_URL": "https://lab.example.org"}
    words = ["manage", "check", "--deploy", "--fail-level", "WARNING"]
    done = costlab(*words, DJANGO_SETTINGS_MODULE="costlab.site.settings", **hosted)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_port_in_use_gets_a_plain_message(server, tmp_path):
    port = server.url.rpartition(":")[2]
    result = costlab("serve", "--port", port, COSTLAB_DATA_DIR=str(tmp_path))
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith(f"Error: Cannot listen on port {port}")


def test_twenty_taps_at_once_cost_one_life(player):
    def tap(_):
        data = {"suspect": "model", "charge": "small-model"}
        return player.post(f"{CASE_URL}/line-up/accuse/", data=data).status_code

    with ThreadPoolExecutor(20) as pool:
        assert set(pool.map(tap, range(20))) == {200}
    assert "2 Lives" in player.get(f"{CASE_URL}/lab/").text


def test_a_post_without_the_csrf_token_is_refused(player):
    del player.headers["X-CSRFToken"]
    assert player.post(f"{CASE_URL}/hint/").status_code == 403


def test_pages_carry_a_strict_policy_and_no_debug_output(player):
    response = player.get("/no-such-page/")
    assert (response.status_code, "URLconf" in response.text) == (404, False)
    policy = response.headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy
    assert player.get("/", headers={"Host": "evil.example"}).status_code == 400


def test_a_huge_body_is_refused(player):
    assert player.post("/chat/ask/", content=b"x" * 5_000_000).status_code == 413


def test_static_files_are_compressed_and_kept(player):
    url = re.search(r"/static/site.css\?v=\w+", player.get("/").text)[0]
    headers = player.get(url).headers
    assert (headers["Content-Encoding"], headers["Cache-Control"]) == (
        "gzip",
        "max-age=31536000, public",
    )


def test_a_replay_resumes_from_any_frame(server, player):
    whole = frames(server, player)
    assert [frame["step"] for frame in whole] == list(range(whole[0]["of"]))
    assert frames(server, player, f"{SCENE}?from=5") == whole[5:]
    assert frames(server, player, f"{SCENE}?from=-x") == whole


def test_a_socket_is_refused_to_another_site_or_visitor_and_at_a_wrong_address(server, player):
    with browser(server) as stranger:
        for client, path, origin in [
            (player, SCENE, "http://evil.example"),
            (stranger, SCENE, None),
            (player, "/elsewhere/", None),
        ]:
            with pytest.raises(InvalidStatus, match="403"):
                frames(server, client, path, origin)


@pytest.mark.parametrize("message", ["{", b"\0\xff"])
def test_a_phone_that_talks_on_its_socket_is_hung_up_on(server, message):
    room = host_of(server).post("/host/", format="talk", case=CASE).url.path
    token = Person(server.url).join(room).client.cookies["costlab_visitor"]
    address = f"ws://127.0.0.1:{server.port}/live/{room.split('/')[-2]}/player/"
    cookie = {"Cookie": f"costlab_visitor={token}"}
    with connect(address, origin=server.url, additional_headers=cookie, proxy=None) as socket:
        socket.send(message)
        with pytest.raises(ConnectionClosedError, match="4008"):
            list(socket)


@contextmanager
def bare_connection(server, *requests):
    with create_connection(("127.0.0.1", int(server.port)), timeout=10) as connection:
        connection.sendall("".join(f"{request}\r\n\r\n" for request in requests).encode())
        yield connection


def handshake_of(server, player):
    handshake = [
        f"GET {SCENE} HTTP/1.1",
        f"Host: 127.0.0.1:{server.port}",
        f"Origin: {server.url}",
        f"Cookie: costlab_visitor={player.cookies['costlab_visitor']}",
        *("Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13"),
        f"Sec-WebSocket-Key: {'A' * 22}==",
    ]
    return "\r\n".join(handshake)


def read_to_the_goodbye(phone):
    received = b""
    while not received.endswith(GOODBYE.serialize(mask=False)):
        received += phone.recv(100_000) or pytest.fail("The server hung up.")
    return received


def test_a_replay_waits_for_a_slow_phone_to_answer_its_goodbye(server, player):
    with bare_connection(server, handshake_of(server, player)) as phone:
        time.sleep(2)
        received = read_to_the_goodbye(phone)
        phone.sendall(GOODBYE.serialize(mask=True))
    assert received.count(b'{"step"') == len(frames(server, player))


def test_a_socket_that_talks_on_after_the_goodbye_is_dropped(server, player):
    with bare_connection(server, handshake_of(server, player)) as phone:
        read_to_the_goodbye(phone)
        phone.sendall(Frame(Opcode.TEXT, b"more").serialize(mask=True))
        with pytest.raises(ConnectionResetError):
            phone.recv(1)


def test_a_static_file_is_the_same_when_it_comes_from_memory(tmp_path):
    with serving(tmp_path) as server, browser(server) as client:
        for path in ("/static/site.css", "/static/site/icon.svg"):
            for encoding in ("gzip", "identity"):
                first, again = (
                    client.get(path, headers={"Accept-Encoding": encoding}) for _ in "12"
                )
                assert again.content == first.content
                for name in ("Content-Type", "Content-Encoding", "Cache-Control", "Vary"):
                    assert again.headers.get(name) == first.headers.get(name)
        assert client.get(path, headers={"Range": "bytes=0-3"}).content == b"<svg"
        assert client.head(path).content == b""
        asked = f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1"
        with bare_connection(server, *[asked] * 299, f"GET {path} HTTP/1.0") as connection:
            assert connection.makefile("rb").read().count(first.content) == 300
