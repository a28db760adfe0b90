"""Everything that can answer ShopBot's model calls, by name."""

from collections.abc import Callable

from costlab.core.source import Source
from shopbot.engine.synthetic.source import SyntheticSource
from shopbot.engine.world import World

SOURCES: dict[str, Callable[[World], Source]] = {SyntheticSource.name: SyntheticSource}
