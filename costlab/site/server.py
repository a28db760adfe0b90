"""Prepares the database and runs Daphne."""

import gc
import ipaddress
from typing import Any

import click
import ifaddr

from daphne.server import Server  # isort: skip  (it must install Twisted's reactor first)
from daphne.http_protocol import WebRequest
from django.conf import settings
from django.core.management import call_command
from django.utils.module_loading import import_string

from costlab.core.schema import InputError

EVERY_INTERFACE = "0.0.0.0"
LISTEN_BACKLOG = 4096


class BoundedRequest(WebRequest):  # type: ignore[misc]
    """Twisted would otherwise keep and parse a body of any size before Django could refuse it."""

    received = 0

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, parsePOSTFormSubmission=False, **kwargs)

    def handleContentChunk(self, data: bytes) -> None:
        self.received += len(data)
        if self.received <= settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            super().handleContentChunk(data)

    def process(self) -> Any:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if self.received <= limit:
            return super().process()
        return self.basic_error(413, b"Too large", f"A request may hold at most {limit:,} bytes.")


class LabServer(Server):  # type: ignore[misc]
    failure = ""

    def listen_success(self, port: Any) -> None:
        super().listen_success(port)
        build = self.http_factory.buildProtocol

        def build_bounded(address: Any) -> Any:
            channel = build(address)
            channel.requestFactory = BoundedRequest
            return channel

        self.http_factory.buildProtocol = build_bounded

    def listen_error(self, failure: Any) -> None:
        self.failure = failure.value.socketError.strerror
        self.stop()


def serve(host: str, port: int, *, signal_handlers: bool = True) -> None:
    addresses = _lan_addresses() if host == EVERY_INTERFACE else []
    settings.ALLOWED_HOSTS += addresses
    call_command("migrate", verbosity=0, skip_checks=True)
    import_string(settings.WARM_UP)()
    from costlab.site.asgi import application

    def announce() -> None:
        bound_port = server.listening_addresses[0][1]
        name = "127.0.0.1" if host == EVERY_INTERFACE else f"[{host}]" if ":" in host else host
        click.echo(f"costlab is ready at http://{name}:{bound_port}/")
        for address in addresses:
            click.echo(f"On this network: http://{address}:{bound_port}/")
        click.echo(f"Progress is saved in {settings.DATA_DIR}. Press Ctrl+C to stop.")

    interface = host.replace(":", r"\:")
    server = LabServer(
        application,
        endpoints=[f"tcp:port={port}:interface={interface}:backlog={LISTEN_BACKLOG}"],
        signal_handlers=signal_handlers,
        ready_callable=announce,
    )
    # What is loaded by now lives for ever, so the garbage collector need not keep visiting it.
    gc.collect()
    gc.freeze()
    server.run()
    if server.failure:
        raise InputError(f"Cannot listen on port {port}: {server.failure}. Choose another port.")


def _lan_addresses() -> list[str]:
    found = (ip.ip for adapter in ifaddr.get_adapters() for ip in adapter.ips)
    parsed = (ipaddress.ip_address(ip) for ip in found if isinstance(ip, str))
    return [str(ip) for ip in parsed if not ip.is_loopback and not ip.is_link_local]
