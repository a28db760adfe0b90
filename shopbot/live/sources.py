"""The live sources that a host has turned on, and who may use each."""

from contextlib import suppress
from functools import partial

from django.conf import settings
from django.utils.module_loading import import_string

from costlab.core.schema import InputError
from costlab.core.source import Halted
from costlab.core.trace import SYNTHETIC
from costlab.providers.config import FILE_NAME, LiveConfig, read_config
from costlab.providers.live import Provider
from shopbot.live.ledger import EVERYONE, Cap, StoredLedger
from shopbot.models import Visitor

NOT_YOURS = "That source is not open to you. Choose the synthetic one, or ask your host."


def config() -> LiveConfig:
    return read_config(settings.DATA_DIR)


def overall_cap() -> Cap:
    return Cap(EVERYONE, config().cap_usd)


def provider(name: str) -> Provider:
    sources = config().sources
    if name not in sources:
        raise InputError(
            f"There is no source {name!r:.40}. Choose from: {', '.join([SYNTHETIC, *sources])}. "
            f"A host names live ones in {FILE_NAME}, in the data folder."
        )
    return Provider(name, sources[name], settings.DATA_DIR)


def open_to(visitor: Visitor | None) -> dict[str, list[Cap]]:
    """Each source that the visitor may use, with any cap besides the overall one."""
    # A mistake in the file turns every source off. The host's own page says what it is.
    with suppress(InputError):
        if visitor and (names := list(config().sources)):
            return dict(import_string(settings.LIVE_ACCESS)(visitor, names))
    return {}


def ledger_for(visitor: Visitor, name: str) -> StoredLedger:
    return StoredLedger(name, partial(_caps, visitor, name))


def _caps(visitor: Visitor, name: str) -> list[Cap]:
    own = open_to(visitor).get(name)
    if own is None:
        raise Halted(NOT_YOURS)
    return [overall_cap(), *own]
