import json

import pytest

from costlab.core.logs.format import Options
from costlab.core.logs.loading import open_database
from costlab.core.logs.reading import read_log
from tests.costlab.builders import prices

TABLE = prices(input=3, cache_write="3.75", cache_write_1h=6, cache_read="0.3", output=15)
TABLE.models["claude-x"] = TABLE.models["m"]


@pytest.fixture
def read(tmp_path):
    """Paths, or the content of one file: text, bytes, or records to write as JSON Lines."""

    def read(*given, table=TABLE, name="log", **options):
        paths = [each for each in given if hasattr(each, "exists")]
        if not paths:
            first = given[0]
            text = (
                first
                if isinstance(first, str | bytes)
                else "".join(f"{json.dumps(r)}\n" for r in given)
            )
            paths = [tmp_path / name]
            paths[0].write_bytes(text if isinstance(text, bytes) else text.encode())
        with open_database(threads=1) as database:
            return read_log(database, paths, Options(**options), lambda: table)

    return read
