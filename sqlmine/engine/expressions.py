"""What DuckDB's parser says about a user's expression."""

import json
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any

import duckdb

Tree = dict[str, Any]

# Built-in functions whose value depends only on their arguments and on the settings that workers are given.
_PORTABLE_FUNCTIONS = frozenset(
    """+ - * / // % || row struct_pack struct_extract list_value list_extract list_concat list_distinct abs round floor
    ceil least greatest nullif if ifnull lower upper trim ltrim rtrim left right substr substring replace concat
    concat_ws split_part string_split length strip_accents starts_with contains ~~ !~~ regexp_extract regexp_replace
    hash md5 year quarter month week day dayofweek hour date_trunc date_part strftime""".split()  # noqa: SIM905
)
_PORTABLE_CLASSES = ("CONSTANT", "CAST", "CASE", "COLLATE", "COMPARISON", "CONJUNCTION", "OPERATOR", "BETWEEN")
_PORTABLE_TYPES = frozenset(
    """BOOLEAN TINYINT SMALLINT INTEGER BIGINT HUGEINT UTINYINT USMALLINT UINTEGER UBIGINT FLOAT DOUBLE DECIMAL VARCHAR
    BLOB UUID DATE TIME TIMESTAMP INTERVAL LIST""".split()  # noqa: SIM905
)


@lru_cache(maxsize=256)
def parsed(expression: str) -> Tree:
    with duckdb.connect() as parser:
        ((text,),) = parser.execute("SELECT json_serialize_sql(?)", [f"SELECT {expression}"]).fetchall()
    tree = json.loads(text)
    return {} if tree["error"] else tree["statements"][0]["node"]["select_list"][0]


def nodes(tree: Any) -> Iterator[Tree]:
    if isinstance(tree, dict):
        yield tree
    for branch in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from nodes(branch)


def is_portable(expression: str, columns: Collection[str], own_functions: Collection[str]) -> bool:
    """Whether it is known to mean the same on another connection: no variable, macro, subquery or clock can be in it.

    `columns` are the source's, in lower case. `own_functions` are the user's, which may hide built-in ones."""

    def is_known(node: Tree) -> bool:
        match node["class"]:
            case "COLUMN_REF":
                return node["column_names"][0].lower() in columns
            case "FUNCTION":
                name = node["function_name"].lower()
                return name in _PORTABLE_FUNCTIONS and name not in own_functions and node["schema"] in ("", "main")
            case "TYPE":
                return node["type_name"].upper() in _PORTABLE_TYPES
        return node["class"] in _PORTABLE_CLASSES

    tree = parsed(expression)
    return bool(tree) and all(is_known(node) for node in nodes(tree) if "class" in node)
