"""Writing the layouts that keep the file's columns: `long` and `lists`."""

from sqlmine.engine.quoting import identifier
from sqlmine.errors import InputError
from sqlmine.loading.cells import split_items, trimmed_items
from sqlmine.loading.column_types import CONVERSIONS, TEXT, Conversion, choose_conversions
from sqlmine.loading.part import Part
from sqlmine.loading.sql import trimmed
from sqlmine.loading.target import INTEGER_TYPES, Target

MISFIT = "does not fit the type"


def write_columns(target: Target, parts: list[Part], is_thorough: bool) -> list[str]:
    """Store the parts' rows and return notes. Unless `is_thorough`, a late value may fail with MISFIT."""
    first = parts[0].reading
    assert first.item is not None
    names = {f"c{position}": name for position, name in enumerate(first.names) if position not in first.ignored}
    item = f"c{first.item}"
    keys = {item, *(f"c{position}" for position in first.basket)}
    scans = [_aligned(part, parts[0], names) for part in parts]
    text_scans = [scan for scan, part in zip(scans, parts, strict=True) if part.grid.column_types is None]
    is_list = first.layout == "lists"
    found = _survey(target, text_scans, list(names), keys, item if is_list else None, is_thorough) if text_scans else {}
    notes = [
        f"The dates in {names[column]!r} may have the day or the month first, so they stay text. Use strptime on them."
        for column, conversion in found.items()
        if conversion is None and not target.old_types
    ]
    conversions = {
        column: _for_target(conversion or TEXT, target, names[column], column in keys)
        for column, conversion in found.items()
    }
    selects = []
    for part, scan in zip(parts, scans, strict=True):
        values = {column: column for column in names}
        for column, conversion in conversions.items() if part.grid.column_types is None else ():
            value = "value" if is_list and column == item else column
            complaint = f"{MISFIT} {conversion.type} of the column {names[column]}. Mend it, or load into a new table."
            converted = conversion.checked(value, column in keys, part.refusal(value, complaint))
            if value == column:
                values[column] = converted
            elif conversion is not TEXT:
                values[column] = f"list_transform({column}, lambda value: {converted})"
        selects.append(
            f"SELECT {', '.join(f'{values[c]} AS {identifier(name)}' for c, name in names.items())} FROM ({scan})"
        )
    return notes + target.write(" UNION ALL ".join(selects), {names[key] for key in keys})


def _aligned(part: Part, first: Part, names: dict[str, str]) -> str:
    """The part's rows with its columns where the first file has them, and its items trimmed or split."""
    reading = part.reading
    positions = {name.lower(): at for at, name in enumerate(reading.names) if at not in reading.ignored}
    if set(positions) != {name.lower() for name in names.values()}:
        raise InputError(
            f"{part.grid.path} has the columns {', '.join(reading.names)}, but {first.grid.path} has "
            f"{', '.join(names.values())}. Give them the same columns, or load them into separate tables."
        )
    cells = {column: f"c{positions[name.lower()]}" for column, name in names.items()}
    item = f"c{first.reading.item}"
    cell, types = cells[item], part.grid.column_types
    kind = types[int(cell[1:])] if types else "VARCHAR"
    if kind == "VARCHAR[]":
        cells[item] = trimmed_items(cell)
    elif reading.item_separator is not None and not kind.endswith("]"):
        cells[item] = split_items(f"{cell}::VARCHAR", reading.item_separator, part.unreadable_list(f"{cell}::VARCHAR"))
    elif types and kind == "VARCHAR":
        cells[item] = trimmed(cell)
    return f"SELECT line, {', '.join(f'{value} AS {column}' for column, value in cells.items())} FROM ({part.rows})"


def _survey(
    target: Target, scans: list[str], columns: list[str], keys: set[str], list_column: str | None, is_thorough: bool
) -> dict[str, Conversion | None]:
    scalars = [column for column in columns if column != list_column]
    found = choose_conversions(target.con, scans, scalars, keys, is_thorough) if scalars else {}
    if list_column:
        items = [f"SELECT unnest({list_column}) AS {list_column} FROM ({scan})" for scan in scans]
        found |= choose_conversions(target.con, items, [list_column], keys, is_thorough)
    return found


def _for_target(found: Conversion, target: Target, name: str, is_key: bool) -> Conversion:
    """When appending, the old column's type rules, so that a value which breaks it is named by its line."""
    old = target.old_types.get(name.lower(), found.type).removesuffix("[]")
    old = "BIGINT" if old in INTEGER_TYPES else old
    if old == found.type or target.must_widen(name, found.type, is_key) or (found.type, old) == ("DATE", "TIMESTAMP"):
        return found
    return next((conversion for conversion in CONVERSIONS if conversion.type == old), TEXT)
