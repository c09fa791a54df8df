"""Refusing rows that would double a basket or merge two."""

from sqlmine.errors import InputError
from sqlmine.loading.layouts.part import Part
from sqlmine.loading.sql import identifier
from sqlmine.loading.writing.stage import PART
from sqlmine.loading.writing.target import Target

HASH_BYTES = 8


def refuse_shared_ids(target: Target, staged: Target, parts: list[Part]) -> None:
    """Before the rows are stored: ids that two files share, or a file and the table."""
    names = list(map(identifier, parts[0].key))
    key, is_whole = ", ".join(names), " AND ".join(f"{name} IS NOT NULL" for name in names)
    old = f"UNION ALL SELECT {key}, -1 FROM {target.sql}" if target.old_types else ""
    ((count, example, place),) = target.con.execute(
        f"""SELECT count(*), arg_min(id, (place, id)), min(place) FROM (
            SELECT concat_ws('/', {key}) AS id, min({PART}) AS place FROM (SELECT {key}, {PART} FROM {staged.sql} {old})
            WHERE {is_whole} GROUP BY {key} HAVING min({PART}) < max({PART}))"""
    ).fetchall()
    if count:
        where = f"the table {target.name}" if place < 0 else parts[place].grid.path
        apart = "add a column such as the date to --basket" if parts[0].keeps_columns else "--ignore their column"
        raise InputError(
            f"{count:,} of the new basket ids {'exists' if count == 1 else 'exist'} already, such as {example} in "
            f"{where}. If these rows are loaded already, there is nothing to do. If the ids start again, {apart}. "
            "To add the rows to the baskets that have their ids, pass --join-baskets."
        )


def refuse_repeated_baskets(target: Target, staged: Target, parts: list[Part]) -> None:
    """After an append of baskets with no ids, where only their contents and order can show a file loaded twice."""
    hashes = _basket_hashes(target, parts[0])
    sizes = target.con.execute(f"SELECT {PART}, count(*) FROM {staged.sql} GROUP BY 1 ORDER BY 1 DESC").fetchall()
    for place, baskets in sizes:
        hashes, new = hashes[: -baskets * HASH_BYTES], hashes[-baskets * HASH_BYTES :]
        shorter, longer = sorted([new, hashes], key=len)
        # A single basket is likely to turn up anywhere by chance.
        if hashes.endswith(new) or (len(shorter) > HASH_BYTES and shorter in longer):
            raise InputError(
                f"{parts[place].grid.path} seems to be loaded already: {len(shorter) // HASH_BYTES:,} of its baskets "
                f"would be in {target.name} twice, in the same order. If they are new ones, pass --allow-repeats. "
                "If the file has grown since it was loaded, use --replace."
            )


def _basket_hashes(target: Target, part: Part) -> bytes:
    """A hash of each basket's contents, in the table's order."""
    key = "rowid" if part.keeps_columns else part.grid.key
    contents = ", ".join(identifier(name) for name in part.columns if name != key)
    query = f"SELECT hash(sum(hash({contents}))) AS hash FROM {target.sql} GROUP BY {key} ORDER BY min(rowid)"
    return target.con.execute(query).fetchnumpy()["hash"].tobytes()
