"""`costlab serve`."""

import click

from costlab.cli.manage import set_up_django


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@click.option("--lan", is_flag=True, help="Let phones on the same network in.")
def serve(port: int, lan: bool) -> None:
    """Set up the database and serve the game."""
    set_up_django()
    from costlab.site import server

    server.serve("0.0.0.0" if lan else "127.0.0.1", port)
