import json

import pytest

from costlab.core.responses.calls import read_calls
from tests.costlab.builders import prices

TABLE = prices(input=3, cache_write="3.75", cache_write_1h=6, cache_read="0.3", output=15)


@pytest.fixture(scope="session")
def read():
    """Documents as JSON Lines, or a text as it is. A response that names no model is on `m`."""

    def read(*documents, table=TABLE, **options):
        text = "\n".join(d if isinstance(d, str) else json.dumps(d) for d in documents)
        return list(read_calls(text, table, **{"model": "m", **options}))

    return read
