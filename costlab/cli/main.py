"""The `costlab` launcher. Each package owns its commands; they are loaded only when run."""

import pkgutil
import sys

import click

COMMANDS = {
    "case": "cases.commands:case",
    "chat": "shopbot.commands:chat",
    "manage": "costlab.cli.manage:manage",
    "serve": "costlab.cli.serve:serve",
}


class Launcher(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return pkgutil.resolve_name(COMMANDS[cmd_name]) if cmd_name in COMMANDS else None


@click.group(cls=Launcher)
@click.version_option(package_name="costlab")
def costlab() -> None:
    """The AI Cost Engineering Lab. Start with `costlab serve`."""


def main() -> None:
    from costlab.core.schema import InputError

    try:
        costlab()
    except InputError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2)
