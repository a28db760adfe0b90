"""The address in the QR code, the preflight, and the settings behind them."""

from types import SimpleNamespace

import pytest

from costlab.core.schema import InputError
from costlab.site import network
from costlab.site.environment import read_environment
from game.rooms.views.common import qr_code


@pytest.fixture
def laptop(monkeypatch, settings):
    """On wifi and a cable, with Docker and a VPN. Nothing connects to these addresses."""
    adapters = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "utun3": "10.8.0.2"}
    adapters |= {"wlan0": "192.0.2.7", "eth0": "198.51.100.7"}
    monkeypatch.setattr(
        network.ifaddr,
        "get_adapters",
        lambda: [
            SimpleNamespace(nice_name=name, ips=[SimpleNamespace(ip=ip)])
            for name, ip in adapters.items()
        ],
    )
    settings.LISTENS_ON_LAN, settings.ALLOWED_HOSTS = True, ["localhost", "testserver"]
    return adapters


def on_laptop(talk, path):
    return talk.client.get(talk.url + path, HTTP_HOST="localhost:8000", SERVER_PORT="8000").text


def test_the_qr_code_holds_an_address_that_phones_can_reach(talk, laptop):
    link = f":8000/r/{talk.room.key}/"
    assert qr_code(f"http://192.0.2.7{link}") in on_laptop(talk, "stage/")
    assert talk.stranger().client.get("/join/", HTTP_HOST="192.0.2.7:8000").status_code == 200
    talk.post("change/", do="address", value="198.51.100.7")
    assert qr_code(f"http://198.51.100.7{link}") in on_laptop(talk, "stage/")
    laptop.update(wlan0="203.0.113.9", eth0="127.0.0.2")
    assert qr_code(f"http://203.0.113.9{link}") in on_laptop(talk, "stage/")


def test_the_preflight_names_what_would_keep_phones_out(talk, monkeypatch):
    monkeypatch.setattr(network, "open_files_limit", lambda: 1024)
    talk.post("change/", do="lock")
    page = on_laptop(talk, "preflight/")
    assert page.count(">BLOCK<") == 3
    assert all(cause in page for cause in ("serve --lan", "room is locked", "allows 1,024"))


def test_the_preflight_passes_on_a_network(talk, laptop, monkeypatch):
    monkeypatch.setattr(network, "open_files_limit", lambda: 65_536)
    page = on_laptop(talk, "preflight/")
    assert "Phones will be sent to http://192.0.2.7:8000" in page
    assert ">BLOCK<" not in page


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "mysql://lab:hunter2@localhost/lab"),
        ("DATABASE_URL", "postgresql://lab:hunter2/x@localhost/lab"),
        ("REDIS_URL", "hunter2"),
        ("COSTLAB_PUBLIC_URL", "https://lab.example.org/hunter2"),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=f"^{name}: ") as refusal:
        read_environment()
    assert "hunter2" not in str(refusal.value)
