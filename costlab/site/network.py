"""How other devices reach this server."""

import ipaddress
import re
import sys
from contextlib import suppress

import ifaddr
from django.conf import settings
from django.http import HttpRequest
from django.http.request import split_domain_port

# Containers, virtual machines and VPNs have addresses too, which no phone in the room can reach.
VIRTUAL = re.compile(
    r"^(docker|br-|bridge|veth|virbr|vbox|vmnet|lx[cd]|cni|podman|u?tun|tap|wg|zt|ppp|tailscale)"
    r"|virtual|vpn|hyper-v|vmware|wintun|wireguard",
    re.IGNORECASE,
)
MOST_OPEN_FILES = (65_536, 10_240)
"""In order of preference. macOS may claim no hard limit, and still refuse the first."""


def own_addresses() -> list[str]:
    """Those that a phone is likeliest to reach come first."""
    found = [
        (bool(VIRTUAL.search(adapter.nice_name)), ipaddress.ip_address(ip.ip))
        for adapter in ifaddr.get_adapters()
        for ip in adapter.ips
        if isinstance(ip.ip, str)
    ]
    found.sort(key=lambda pair: pair[0])
    return [str(ip) for _, ip in found if not ip.is_loopback and not ip.is_link_local]


def lan_addresses() -> list[str]:
    """Where this server answers. Read afresh, because a laptop changes network while it serves."""
    addresses = own_addresses() if settings.LISTENS_ON_LAN else []
    # In place, because the websocket origin check holds this same list.
    settings.ALLOWED_HOSTS.extend(set(addresses) - set(settings.ALLOWED_HOSTS))
    return addresses


def is_loopback(host: str) -> bool:
    return host in ("localhost", "127.0.0.1", "::1", "[::1]")


def origin_for_phones(request: HttpRequest, chosen: str = "") -> str:
    if settings.PUBLIC_URL:
        return str(settings.PUBLIC_URL)
    addresses = lan_addresses()
    host, _ = split_domain_port(request.get_host())
    if chosen in addresses:
        return f"http://{chosen}:{request.get_port()}"
    if addresses and is_loopback(host):
        return f"http://{addresses[0]}:{request.get_port()}"
    return f"{request.scheme}://{request.get_host()}"


def client_address(request: HttpRequest) -> str:
    """Behind a proxy, only the last forwarded address is the proxy's own word."""
    forwarded = request.headers.get("X-Forwarded-For", "") if settings.PUBLIC_URL else ""
    return forwarded.rpartition(",")[2].strip() or str(request.META["REMOTE_ADDR"])


def open_files_limit() -> int | None:
    """Raises the limit as far as it goes, and returns it. Each connection is an open file."""
    if sys.platform == "win32":
        return None
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for most in MOST_OPEN_FILES:
        wanted = most if hard == resource.RLIM_INFINITY else min(most, hard)
        with suppress(ValueError, OSError):
            if 0 <= soft < wanted:
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
                soft = wanted
    return soft if soft >= 0 else MOST_OPEN_FILES[0]
