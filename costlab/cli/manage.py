"""`costlab manage`: Django's commands, for an install that has no manage.py."""

import os

import click
lazy import django
lazy from django.core.management import execute_from_command_line


def set_up_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "costlab.site.settings"
    django.setup()


@click.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def manage(arguments: tuple[str, ...]) -> None:
    """Run one of Django's management commands."""
    set_up_django()
    execute_from_command_line(["costlab manage", *arguments])
