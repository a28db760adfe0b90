import os
from typing import Any

from django.core.management.commands import runserver

from costlab.core.schema import InputError


class Command(runserver.Command):
    help = "Serve the game as `costlab serve` does, and restart it when the code changes."
    addr: str
    port: str

    def inner_run(self, *args: Any, **options: Any) -> None:
        from costlab.site.server import serve

        try:
            serve(self.addr, int(self.port), signal_handlers=not options["use_reloader"])
        except InputError as error:
            self.stderr.write(f"Error: {error}")
            # The reloader runs this in a thread, where sys.exit would end only the thread.
            os._exit(2)
