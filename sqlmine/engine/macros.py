"""Write each declaration's macro from the templates in `sql/`. No user's text ever enters them."""

import secrets
from functools import cache
from importlib.resources import files
from string import Template

from sqlmine.engine.fetching import FETCHERS, fetch_macro, field_sql
from sqlmine.engine.settings import SHARED_SETTINGS, USED_SETTINGS
from sqlmine.functions import TABLE_FUNCTIONS
from sqlmine.functions.declaration import TableFunction
from sqlmine.options import Carried, Expression, Items, TableInput, Value

# Our common table expressions start with this. With a name that a table has, one would hide it from `query_table`.
_OWN = f"_sqlmine_{secrets.token_hex(4)}_"


@cache
def _text(name: str) -> str:
    return files(__package__).joinpath("sql", f"{name}.sql").read_text(encoding="utf-8")


def _fill(name: str, **values: str) -> str:
    return Template(_text(name)).substitute(values, own=_OWN)


def _each(pattern: str, names: object) -> str:
    """Fill the pattern with each name, and put a comma after each."""
    return "".join(pattern.format(name) + ", " for name in names)  # type: ignore[attr-defined]


def sorted_columns(function: TableFunction) -> list[str]:
    """The columns whose distinct values DuckDB sorts, in the order in which `prepare` gets them."""
    return ["item", "group", *(name for name, column in function.all_of(Carried).items() if not column.encode)]


def _source(function: TableFunction, for_worker: bool = False) -> str:
    """Common table expressions that end in the source's rows."""
    carried = function.all_of(Carried)
    names = _each("_sqlmine_{}", carried)
    label = "_sqlmine_basket_label(_sqlmine_basket, _sqlmine_basket, _sqlmine_row)"
    by_basket = [f"_sqlmine_is_given(_sqlmine_{name})" for name in carried if carried[name].describes == "basket"]
    not_null = [f"_sqlmine_{name} IS NOT NULL" for name in carried if carried[name].skips_null]
    key_parts = f"COLUMNS(* EXCLUDE ({names} _sqlmine_kept, _sqlmine_group, _sqlmine_group_type, _sqlmine_item))"
    has_plain_key = f"least(UNPACK(_sqlmine_is_plain({key_parts}, {key_parts})))"
    return _fill(
        "source",
        basket=function.role("basket") or "NULL",
        item=function.role("item") or "NULL",
        per=function.role("group") or "NULL",
        group=label if function.reports_baskets else "_sqlmine_per",
        carried=names,
        carried_as=_each('"{0}" AS _sqlmine_{0}', carried),
        are_not_null=" AND ".join(not_null) or "true",
        key_parts=key_parts,
        has_plain_key=has_plain_key,
        more=f"{has_plain_key} AS _sqlmine_has_plain_key," * for_worker,
        names_baskets=" OR ".join(by_basket) or "false",
    )


def _sent_columns(function: TableFunction) -> dict[str, str]:
    """Each column as it goes to Python. Items, groups and labels go as integers or text, and others as they are."""
    sent = {"basket": "_sqlmine_key"} | {
        name: f"_sqlmine_{name}" for name in ("item", "group", *function.all_of(Carried))
    }
    return sent | {name: f"_sqlmine_sendable(_sqlmine_{name})" for name in sorted_columns(function)}


def _as_sent(function: TableFunction) -> str:
    return ", ".join(f'{sql} AS "_{name}"' for name, sql in _sent_columns(function).items())


def _sending_macros() -> str:
    """Each column costs time for each vector, so those at the end that were left out are not sent."""
    macros = ["CREATE OR REPLACE TEMP MACRO _sqlmine_send_2(_run, _0, _1) AS _sqlmine_sink(_run, _0, _1);"]
    for count in range(3, max(len(_sent_columns(function)) for function in TABLE_FUNCTIONS.values()) + 1):
        others = ", ".join(["_run", *(f"_{at}" for at in range(count - 1))])
        macros.append(
            f'CREATE OR REPLACE TEMP MACRO _sqlmine_send_{count} ({others}, _last "NULL") AS '
            f"_sqlmine_send_{count - 1}({others}), ({others}, _last) AS _sqlmine_sink({others}, _last);"
        )
    return "\n".join(macros)


def reading_macro(function: TableFunction) -> str:
    """What a cluster's worker reads a source with: the columns that the sink would get."""
    return (
        f"{_text('reading')} "
        f"CREATE TEMP MACRO _sqlmine_read(source, {', '.join(function.all_of(Expression))}) AS TABLE "
        f"WITH {_source(function, for_worker=True)} {_OWN}sent AS NOT MATERIALIZED ("
        f"SELECT {_as_sent(function)}, _sqlmine_has_plain_key FROM {_OWN}rows) FROM {_OWN}sent"
    )


def _feed_table(name: str, table: TableInput) -> str:
    values = {own: f"_sqlmine_sendable_list(cast_to_type(_sqlmine_{own}, _sqlmine_first))" for own in table.lists}
    values |= {own: f"{'TRY_' * (own in table.optional)}CAST(_sqlmine_{own} AS {kind})" for own, kind in table.numbers}
    columns, optional = {own: f'"{own}"' for own in values}, list(table.optional)
    if table.takes_rules:
        columns["itemset"] = "_sqlmine_pattern(itemset, antecedent, consequent)"
        optional += ["itemset", "antecedent", "consequent"]
    return _fill(
        "feed_lists",
        input=name,
        stand_ins=_each('NULL AS "{}"', optional),
        lists=", ".join(columns[own] for own in table.lists),
        picked=", ".join(f"{sql} AS _sqlmine_{own}" for own, sql in columns.items()),
        fields=", ".join(f'"{own}" := {value}' for own, value in values.items()),
        are_given=" AND ".join(f"_sqlmine_{own} IS NOT NULL" for own in table.lists),
    )


def _feed_source(function: TableFunction, has_cluster: bool) -> str:
    settings = ", ".join(f"'{name}': current_setting('{name}')::VARCHAR" for name in SHARED_SETTINGS)
    sent = list(_sent_columns(function))
    return _fill(
        "feed_source",
        sent=_as_sent(function),
        sink=f"_sqlmine_send_{len(sent)}(_sqlmine_id, {', '.join(f'_{name}' for name in sent)})",
        types=_each("first(cast_to_type(NULL, _sqlmine_typed(_sqlmine_{0}))) AS _type_of_{0}", sent[2:]),
        run=_fill("run_unless_remote", settings=settings) if has_cluster else f"{_OWN}run",
    )


def _described(function: TableFunction) -> str:
    expressions = ", ".join(f'row("{name}", {at})' for at, name in enumerate(function.all_of(Expression)))
    return _fill("described", expressions=expressions, per=function.role("group") or "NULL")


def _items(function: TableFunction) -> dict[str, str]:
    """The parts of the pipeline that put all inputs' distinct items in one list, with one type."""
    types = {"source": "_item_type"} if function.reads_source else {}
    for name in function.all_of(TableInput):
        types[name] = f"_sqlmine_item_type(_{name}_list, {next(iter(types.values()), 'NULL::VARCHAR')})"
    selectors = {name: kind if name == "source" else f"_{name}_list[1]" for name, kind in types.items()}
    lists = [f"_sqlmine_values({selectors[name]}, {kind}, _run, '{name}')" for name, kind in types.items()]
    item_lists = [f"_sqlmine_item_list({name})" for name in function.all_of(Items)]
    return {
        "rows_fed": " + ".join(f"_{name}_rows" for name in types),
        "comparison": " < ".join(types.values()),  # fails with DuckDB's clearest message
        "items": lists[0] if len(lists) == 1 else f"list_concat({', '.join(lists)})",
        "item_lists": f"[{', '.join(item_lists or ['_sqlmine_item_list(NULL)'])}]",
        "all_items": "list_concat(_known_items, _listed_items)" if item_lists else "_known_items",
    }


def _sorting(function: TableFunction) -> dict[str, str]:
    names = sorted_columns(function)
    return {
        "unsorted": _each("_sqlmine_values(_type_of_{0}, _type_of_{0}, _run, '{0}') AS _unsorted_{0}", names[1:]),
        "graded": _each("list_grade_up(_unsorted_{0}, 'ASC', 'NULLS LAST') AS _order_{0}", names),
        "sorted": _each("list_select(_unsorted_{0}, _order_{0}) AS _sorted_{0}", names),
        "orders": ", ".join(f"_order_{name}, _sqlmine_ties(_sorted_{name})" for name in names),
    }


def _result(function: TableFunction) -> dict[str, str]:
    columns, lent = function.columns, [name for name, column in function.all_of(Carried).items() if column.encode]
    fields = {name: field_sql(name, kind) for name, kind in columns.fields.items()}
    fields |= {f"type_of_{name}": f"_type_of_{name}" for name in lent}
    return {
        "lent_types": _each("_type_of_{}", lent),
        "fetch": FETCHERS[function.name].name,
        "group": f"unnest(cast_to_type(row({fields['group']}), _group_type))," if function.role("group") else "",
        "columns": ", ".join(f'{Template(sql).substitute(fields)} AS "{name}"' for name, sql in columns.sql.items()),
    }


def table_macro(function: TableFunction, has_cluster: bool) -> str:
    tables = function.all_of(TableInput)
    feeds, fed = [_feed_table(*table) for table in tables.items()], [f"{_OWN}{name}_fed" for name in tables]
    if function.reads_source:
        feeds.append(_feed_source(function, has_cluster))
        fed.append(f"{_OWN}source_fed")
    else:
        fed.append("(SELECT NULL::BIGINT AS _item_type, NULL::BIGINT AS _type_of_group, NULL AS _group_type)")
    return _fill(
        "pipeline",
        function=function.name,
        parameters=", ".join(f'"{name}"' + " := NULL" * function.is_optional(name) for name in function.declared),
        inputs=_described(function) + _source(function) if function.reads_source else "",
        options=", ".join(f'"{name}"::VARCHAR' for name in function.all_of(Value)) or "NULL::VARCHAR",
        names=f"(FROM {_OWN}described)" if function.reads_source else "NULL",
        settings=", ".join(f"current_setting('{name}')::VARCHAR" for name in USED_SETTINGS),
        feeds="".join(feeds),
        fed=", ".join([f"{_OWN}run", *fed]),
        **_items(function),
        **_sorting(function),
        **_result(function),
    )


def macros_for(functions: tuple[str, ...], has_cluster: bool) -> str:
    """The SQL that creates these table functions, and all those that need no job."""
    fetching = map(fetch_macro, dict.fromkeys(FETCHERS[name] for name in functions))
    tables = (table_macro(TABLE_FUNCTIONS[name], has_cluster) for name in functions)
    shared = map(_text, ("reading", "helpers", "scalars", "names"))
    return "\n".join([*shared, _sending_macros(), *fetching, *tables])
