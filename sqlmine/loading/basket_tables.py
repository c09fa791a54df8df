"""Writing the layouts that give `basket, item`: `baskets`, `onehot` and `categorical`.

Each row of a file becomes one string of items in a staging table. Its row ids number the baskets without the
window function that would confine the load to one thread, and it shows the items' type before any is stored."""

from sqlmine.errors import InputError
from sqlmine.loading.cells import item_if_present, split_items
from sqlmine.loading.column_types import INTEGER
from sqlmine.loading.part import HAS_CONTENT, Part
from sqlmine.loading.sql import JOINT, any_filled, literal, trimmed
from sqlmine.loading.target import INTEGER_TYPES, Target

STAGE = "temp.main.sqlmine_staged_baskets"
ITEM_TYPES = ["INTEGER", "BIGINT", "VARCHAR"]


def write_baskets(target: Target, parts: list[Part]) -> list[str]:
    """Store the parts' baskets and return notes."""
    con = target.con
    con.execute(f"CREATE TEMP TABLE {STAGE} AS {' UNION ALL '.join(map(_staged, parts))}")
    ((first_row, item_type),) = con.execute(f"SELECT min(rowid), max(item_type) FROM {STAGE}").fetchall()
    basket, notes = _own_ids(target, parts)
    if basket is None:
        basket = f"rowid + {_last_id(target) + 1 - (first_row or 0)}"
    kind = ITEM_TYPES[item_type or 0]
    item = trimmed("cell") if kind == "VARCHAR" else f"TRY_CAST(cell AS {kind})"
    split = f"unnest(string_split(items, '{JOINT}'))"
    cells = f"SELECT {basket} AS basket, items = '' AS is_empty, {split} AS cell FROM {STAGE}"
    is_kept = f"CASE WHEN cell = '' THEN is_empty ELSE {any_filled(['cell'])} END"
    notes += target.write(f"SELECT basket, {item} AS item FROM ({cells}) WHERE {is_kept}", {"basket", "item"})
    con.execute(f"DROP TABLE {STAGE}")
    return notes


def _staged(part: Part) -> str:
    """A row per basket: its `id` in the file, its `items`, and the position of their type in ITEM_TYPES."""
    reading = part.reading
    key = " || '/' || ".join(trimmed(f"c{position}") for position in reading.id_positions) or "NULL::VARCHAR"
    items = _line_items(part) if reading.is_ragged else _attribute_items(part)
    as_text = "2"
    if part.grid.integers_only:
        refusal = part.refusal("items", "is not all integers.")
        as_text = f"CASE WHEN regexp_full_match(items, '[0-9{JOINT}]*') THEN 2 ELSE {refusal} END"
    return (
        f"SELECT id, CASE WHEN regexp_matches(items, {HAS_CONTENT}) THEN items ELSE '' END AS items, "
        f"CASE WHEN {_are_integers(9)} THEN 0 WHEN {_are_integers(18)} THEN 1 ELSE {as_text} END::TINYINT AS item_type "
        f"FROM (SELECT line, {key} AS id, coalesce({items}, '') AS items FROM ({part.rows}))"
    )


def _are_integers(digits: int) -> str:
    cell = f" *(?:0|[1-9][0-9]{{0,{digits - 1}}})? *"
    return f"regexp_full_match(items, '{cell}(?:{JOINT}{cell})*')"


def _line_items(part: Part) -> str:
    reading = part.reading
    cells = [f"c{position}" for position in reading.item_positions]
    items = f"concat_ws('{JOINT}', {', '.join(cells)})" if cells[1:] else cells[0]
    if reading.item_separator:
        cell = f"trim({items}, '{JOINT}')"
        items = f"array_to_string({split_items(cell, reading.item_separator, part.unreadable_list(cell))}, '{JOINT}')"
    if reading.padding:
        padding = literal(f"((^|{JOINT}) *\\Q{reading.padding}\\E *)+$")
        items = f"regexp_replace({items}, {padding}, '')"
    if reading.whole_floats:
        items = f"regexp_replace({items}, '([0-9])[.]0 *({JOINT}|$)', '\\1\\2', 'g')"
    checks = []
    if not part.grid.fixed_layout and reading.item_separator != "\n":
        checks.append((f"contains({cells[-1]}, chr(10))", cells[-1], "spans several lines. Close the quote before it."))
    if reading.first_cell_pattern:
        is_stray = f"NOT regexp_full_match(coalesce(trim(c0), ''), {literal(reading.first_cell_pattern)})"
        checks.append((is_stray, "c0", "is not an id or a count as on other lines. Mend it, or pass --no-id-column."))
    refusals = "".join(f"WHEN {fault} THEN {part.refusal(value, complaint)} " for fault, value, complaint in checks)
    return f"CASE {refusals}ELSE {items} END" if checks else items


def _attribute_items(part: Part) -> str:
    reading, items = part.reading, []
    for position in reading.item_positions:
        cell, name = f"c{position}", reading.names[position]
        if reading.layout == "onehot":
            complaint = f"in the column {name} is not 0/1, true/false or a quantity. Mend it, or --ignore the column."
            item = (reading.header and reading.header[position]) or name
            items.append(item_if_present(cell, literal(item), part.refusal(cell, complaint)))
        else:
            items.append(f"{literal(name + '=')} || nullif({trimmed(cell)}, '?')")
    return f"concat_ws('{JOINT}', {', '.join(items)})"


def _own_ids(target: Target, parts: list[Part]) -> tuple[str | None, list[str]]:
    """The expression for the files' own basket ids, unless they would merge baskets that are not one; and notes."""
    if not all(part.reading.id_positions for part in parts):
        return None, []
    old_ids = f"SELECT basket::VARCHAR FROM {target.sql}" if "basket" in target.old_types else "SELECT ''"
    ((are_unique, are_integers, taken),) = target.con.execute(
        f"SELECT count(DISTINCT id) = count(*), bool_and(id IS NULL OR {INTEGER.of('id')} IS NOT NULL), "
        f"min(id) FILTER (id IN ({old_ids})) FROM {STAGE}"
    ).fetchall()
    is_chosen = bool(parts[0].reading.basket)
    if is_chosen and taken is not None:
        raise InputError(f"{target.name} has a basket {taken} already. Leave out --basket to number the new baskets.")
    if is_chosen or (are_unique and taken is None):
        return "id::BIGINT" if are_integers else "id", []
    return None, ["The ids in the file repeat or are taken, so each row became a basket with a new number."]


def _last_id(target: Target) -> int:
    if "basket" not in target.old_types:
        return 0
    basket = "basket" if target.old_types["basket"] in INTEGER_TYPES else "TRY_CAST(basket AS BIGINT)"
    ((last,),) = target.con.execute(f"SELECT max({basket}) FROM {target.sql}").fetchall()
    return last or 0
