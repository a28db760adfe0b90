"""The `costlab` launcher. Each package owns its commands; they are loaded only when run."""

import gc
import os
import pkgutil
import sys
from typing import Any

import click

COMMANDS = {
    "case": "cases.commands:case",
    "chat": "shopbot.commands:chat",
    "counters": "costlab.cli.diagnose:counters",
    "diagnose": "costlab.cli.diagnose:diagnose",
    "gate": "costlab.cli.gate:gate",
    "manage": "costlab.cli.manage:manage",
    "receipt": "costlab.cli.receipt:receipt",
    "rehearse": "game.rooms.rehearsal.command:rehearse",
    "serve": "costlab.cli.serve:serve",
    "watch": "costlab.cli.watch:watch",
}


class Launcher(click.Group):
    def __init__(self, name: str, places: dict[str, str], **more: Any) -> None:
        super().__init__(name, **more)
        self._places = places

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._places)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return pkgutil.resolve_name(self._places[cmd_name]) if cmd_name in self._places else None


@click.group(cls=Launcher, places=COMMANDS)
@click.version_option(package_name="costlab")
def costlab() -> None:
    """The AI Cost Engineering Lab. Start with `costlab serve`."""


def main() -> None:
    # Most of a command's time is imports, which make many objects and almost no garbage,
    # and which start a pool of linear algebra threads that nothing here uses.
    gc.set_threshold(50_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from costlab.core.schema import InputError

    try:
        costlab()
    except InputError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2)
    finally:
        gc.freeze()  # Spares the interpreter a last collection on its way out.
