"""Pieces of SQL that every reader shares. Users' text enters a query only through `text`."""

import re
from collections.abc import Iterable
from typing import Any

FILES = "[FILES]"
BAD_CELL = re.compile(r"bad (\w+)\|([^|]*)\|(.*)", re.DOTALL)
MACROS = r"""
CREATE MACRO blank(v) AS lower(trim(v)) IN ('', '-', 'null', 'none', 'nan', 'na', 'n/a', '#n/a');
CREATE MACRO refuse(kind, name, v) AS
    error(concat('bad ', kind, '|', name, '|', left(v::VARCHAR, 80)));
CREATE MACRO whole(v, name) AS CASE
    WHEN v >= 0 AND v < 1e9 AND v = floor(v) THEN v::UINTEGER
    WHEN NOT isnan(v) THEN refuse('count', name, regexp_replace(v::VARCHAR, '\.0$', '')) END;
-- A count is whole, so three digits after a point or a comma can only be thousands.
CREATE MACRO typed_count(v, name) AS CASE
    WHEN v IS NULL THEN NULL
    WHEN try_cast(v AS UINTEGER)::VARCHAR = v AND strlen(v) < 10 THEN v::UINTEGER
    WHEN regexp_full_match(trim(v), '\+?\d{1,9}([.,](0{0,2}|0{4,}))?')
        THEN regexp_extract(v, '\d+')::UINTEGER
    WHEN regexp_full_match(trim(v), '[1-9]\d{0,2}(,\d\d)?([,._''\x{2019}\pZ]\d{3}){1,2}([.,]00?)?')
        THEN regexp_replace(regexp_replace(trim(v), '[.,]00?$', ''), '\D', '', 'g')::UINTEGER
    -- With fewer decimals than its exponent, a spreadsheet has rounded it.
    WHEN strlen(regexp_extract(v, '^\d[.,](\d+)[eE]', 1))
        >= try_cast(regexp_extract(v, '^\d[.,]\d+[eE]\+?(\d+)$', 1) AS INTEGER)
        THEN whole(replace(v, ',', '.')::DOUBLE, name)
    WHEN NOT blank(v) THEN refuse('count', name, v) END;
CREATE MACRO typed_amount(v, name) AS coalesce(
    try_cast(regexp_replace(v, '[,.](\d{3})([.,]\d*)$', '\1\2').replace(',', '.') AS FLOAT),
    CASE WHEN NOT blank(v) THEN refuse('amount', name, v) END);
CREATE MACRO key(v) AS CASE WHEN v <> '' THEN hash(v) END;
-- trim is slow enough to be worth avoiding.
CREATE MACRO typed_key(v) AS CASE
    WHEN strlen(v) > 4 AND NOT contains(v, ' ') THEN hash(v)
    WHEN NOT blank(v) THEN hash(trim(v)) END;
"""


def text(value: str) -> str:
    return "'" + value.replace("\0", "").replace("'", "''") + "'"


def name(value: str) -> str:
    return '"' + value.replace("\0", "").replace('"', '""') + '"'


def texts(values: Iterable[str]) -> str:
    return f"[{', '.join(map(text, values))}]"


def struct(paths: dict[str, str]) -> str:
    """The type of a JSON object that has these dotted paths, each of the given type."""
    tree: dict[str, Any] = {}
    for path, kind in paths.items():
        *folders, leaf = path.split(".")
        inner = tree
        for folder in folders:
            inner = inner.setdefault(folder, {})
        inner[leaf] = kind
    return _type_of(tree)


def _type_of(node: Any) -> str:
    if isinstance(node, str):
        return node
    return f"STRUCT({', '.join(f'{name(key)} {_type_of(inner)}' for key, inner in node.items())})"


def first_of(expressions: Iterable[str]) -> str:
    return f"coalesce({', '.join(expressions)})"
