import os
from typing import Any

from django.core.management import BaseCommand

from game import evidence
from game.shelf import campaign


class Command(BaseCommand):
    help = "Stores the campaign's slowest runs, so that no player is the first to need one."

    def handle(self, *args: Any, **options: Any) -> None:
        if hasattr(os, "nice"):
            os.nice(19)
        for edition in campaign().editions.values():
            evidence.picture(edition, closed=True)
            edition.dossier.trial(edition.dossier.mended)
            for charge_id in edition.case.charges:
                _ = edition.finding(charge_id).at_the_gate
            for number in range(len(edition.case.desk)):
                evidence.paper(edition, number + 1, revealed=True)
