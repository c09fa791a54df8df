"""Put the table macros together from the templates in `sql/`. No user's text ever enters them."""

import re
import secrets
from functools import cache
from importlib.resources import files
from string import Template

from sqlmine.engine.shapes import (
    DOUBLE_COLUMNS,
    LIST_COLUMNS,
    LIST_INPUTS,
    REPORTS_BASKETS,
    SHAPE_OF,
    SHAPES,
    batch_functions,
    input_columns,
)
from sqlmine.options import FUNCTIONS, ITEM_LISTS, OPTIONS, Function

_COUNTS = {"n": "count", "a": "antecedent_count", "c": "consequent_count", "all": "baskets"}


@cache
def _text(name: str) -> str:
    return files(__package__).joinpath("sql", f"{name}.sql").read_text(encoding="utf-8")


def _fill(name: str, **values: str) -> str:
    return Template(re.sub(r"(?m)^ *--.*\n", "", _text(name))).substitute(values)


@cache
def columns_sql(shape: str) -> str:
    _, *parts = re.split(r"-- shape: (\w+)\n", _text("columns"))
    shapes = dict(zip(parts[::2], map(str.strip, parts[1::2]), strict=True))
    counts = {letter: f"_row['{name}']::BIGINT" for letter, name in _COUNTS.items()}
    return Template(shapes[shape]).substitute(shapes | counts)


def result_columns(function: str) -> list[str]:
    return re.findall(r"AS (\w+),?$", columns_sql(SHAPE_OF[function]), re.MULTILINE)


def _per(function: Function) -> str:
    return "per" if "per" in function.options else "NULL"


def source_sql(function: Function) -> str:
    """Common table expressions that end in `_sqlmine_rows`."""
    label = "_sqlmine_basket_label(_sqlmine_basket, _sqlmine_basket, _sqlmine_row)"
    return _fill("source", per=_per(function), group=label if function.name in REPORTS_BASKETS else "_sqlmine_per")


def reading_macro(function: str) -> str:
    """What a cluster's worker reads a source with."""
    return (
        "CREATE TEMP MACRO _sqlmine_read(source, basket, item, per) AS TABLE "
        f"WITH {source_sql(FUNCTIONS[function])} _sqlmine_wired AS NOT MATERIALIZED ("
        "SELECT _sqlmine_key AS key, _sqlmine_wire(_sqlmine_item) AS _item, _sqlmine_wire(_sqlmine_group) AS grp "
        "FROM _sqlmine_rows) SELECT key, _item AS item, grp FROM _sqlmine_wired"
    )


def _list_input(function: Function, argument: str) -> tuple[str, str]:
    """Return the expression that picks a table argument's columns, and the one that feeds them to the run."""
    picked, fields = [], []
    columns = input_columns(function.name, argument)
    for name in columns:
        picked.append(f'"{name}" AS _sqlmine_{name}')
        value = f"_sqlmine_{name}::{'DOUBLE' if name in DOUBLE_COLUMNS else 'BIGINT'}"
        if name in LIST_COLUMNS:
            value = f"_sqlmine_wire_list(cast_to_type(_sqlmine_{name}, _sqlmine_first))"
        fields.append(f'"{name}" := {value}')
    lists = ", ".join(f'"{name}"' for name in columns if name in LIST_COLUMNS)
    select = f"SELECT coalesce({lists}) AS _sqlmine_first, {', '.join(picked)} FROM query_table({argument})"
    are_given = " AND ".join(f"_sqlmine_{name} IS NOT NULL" for name in columns if name in LIST_COLUMNS)
    feed = _fill("feed_lists", input=argument, fields=", ".join(fields), are_given=are_given)
    return f"_sqlmine_{argument}_table AS NOT MATERIALIZED ({select}),\n", feed


def _item_types(tables: list[str], has_source: bool) -> dict[str, str]:
    types = {"source": "_item_type"} if has_source else {}
    for name in tables:
        types[name] = f"_sqlmine_item_type(_{name}_list, {next(iter(types.values()), 'NULL::VARCHAR')})"
    return types


def _items(types: dict[str, str]) -> str:
    """All inputs' distinct items, in one list."""
    pickers = {name: kind if name == "source" else f"_{name}_list[1]" for name, kind in types.items()}
    lists = [f"_sqlmine_values({pickers[name]}, {kind}, _run, '{name}')" for name, kind in types.items()]
    return lists[0] if len(lists) == 1 else f"list_concat({', '.join(lists)})"


def table_macro(function: Function, has_cluster: bool) -> str:
    has_source, tables = "source" in function.arguments, [name for name in function.arguments if name in LIST_INPUTS]
    inputs, feeds = (
        map(list, zip(*(_list_input(function, name) for name in tables), strict=True)) if tables else ([], [])
    )
    fed = [f"_sqlmine_{name}_fed" for name in tables]
    if has_source:
        inputs = [_fill("described", per=_per(function)), source_sql(function), *inputs]
        feeds.append(_fill("feed_source", run=_fill("run_unless_remote") if has_cluster else "_sqlmine_run"))
        fed.append("_sqlmine_source_fed")
    else:
        fed.append("(SELECT NULL::BIGINT AS _item_type, NULL::BIGINT AS _group_value_type, NULL AS _group_type)")
    optional = [name for name in function.arguments if name in ("basket", "item")] + list(function.options)
    options = [f"'{name}': {name}::VARCHAR" for name in function.options if OPTIONS[name].parse] or ["'top': NULL"]
    item_lists = [f"_sqlmine_item_list({name})" for name in ITEM_LISTS if name in function.options]
    return _fill(
        "pipeline",
        function=function.name,
        parameters=", ".join(
            [*(name for name in function.arguments if name not in optional), *(f"{name} := NULL" for name in optional)]
        ),
        inputs="".join(inputs),
        options=f"{{{', '.join(options)}}}",
        feeds="".join(feeds),
        rows_fed=" + ".join(f"_{name}_rows" for name in function.arguments if name == "source" or name in tables),
        names="(FROM _sqlmine_described)" if has_source else "NULL",
        item_lists=f"[{', '.join(item_lists or ['_sqlmine_item_list(NULL)'])}]",
        fed=", ".join(["_sqlmine_run", *fed]),
        comparison=" < ".join(_item_types(tables, has_source).values()),  # fails with DuckDB's clearest message
        items=_items(_item_types(tables, has_source)),
        all_items="list_concat(_known_items, _listed_items)" if item_lists else "_known_items",
        shape=SHAPE_OF[function.name],
        group="unnest(cast_to_type(row(cast_to_type(_row['group'], _any_group)), _group_type)),"
        if "per" in function.options
        else "",
        columns=columns_sql(SHAPE_OF[function.name]),
    )


def _with_private_names(macro: str) -> str:
    """Give the common table expressions names that no table has, since they would hide it from `query_table`."""
    names = re.findall(r"(?m)^(?:WITH )?(_sqlmine_\w+) AS [A-Z ]*\(", macro)
    return re.sub(rf"\b({'|'.join(names)})\b", rf"\1_{secrets.token_hex(4)}", macro)


def _batch_macro(shape: str) -> str:
    """A function's return type is fixed, so there is one for each way of sending items and groups. This picks it."""
    overloads = (
        f"(_item {item}, _group {group}, _run, _slot) AS {name}(_run, _slot)".replace(" VARCHAR", "")  # takes any type
        for name, (item, group) in batch_functions(shape).items()
    )
    return f"CREATE OR REPLACE TEMP MACRO _sqlmine_{shape}_batch {', '.join(overloads)};"


@cache
def all_macros(has_cluster: bool) -> str:
    tables = (_with_private_names(table_macro(FUNCTIONS[name], has_cluster)) for name in SHAPE_OF)
    return "\n".join([_text("helpers"), _text("scalars"), *map(_batch_macro, SHAPES), *tables])
