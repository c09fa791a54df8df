"""One file's share of a load."""

from dataclasses import dataclass

from sqlmine.loading.grid import Grid
from sqlmine.loading.reading import Reading
from sqlmine.loading.sql import JOINT, SPACES, any_filled, literal, refusal

HAS_CONTENT = literal(f"[^{SPACES}{JOINT}]")


@dataclass
class Part:
    grid: Grid
    reading: Reading
    scan: str

    @property
    def rows(self) -> str:
        """The scan, less blank rows and the headers that joining exports end to end leaves behind."""
        if self.grid.column_types or self.grid.fixed_layout not in (None, "baskets"):
            return self.scan
        columns, header = self.reading.columns, self.reading.header
        if self.reading.is_ragged:
            line = f"concat_ws('{JOINT}', {', '.join(columns)})" if columns[1:] else columns[0]
            is_header = f"{line} = {literal(JOINT.join(header))}" if header else "false"
            return f"FROM ({self.scan}) WHERE regexp_matches({line}, {HAS_CONTENT}) AND NOT {is_header}"
        # The first name may carry a byte-order mark.
        named = [f"{column} = {literal(name)}" for column, name in zip(columns, header or (), strict=False) if name]
        is_header = (
            " AND ".join([*named[1:8], f"ends_with(coalesce(c0, ''), {literal(header[0])})"]) if header else "false"
        )
        return (
            f"FROM ({self.scan}) WHERE CASE WHEN {is_header} THEN false {self._totals} ELSE {any_filled(columns)} END"
        )

    @property
    def _totals(self) -> str:
        """A CASE branch that refuses a spreadsheet's closing row, which would count as a basket."""
        if self.reading.layout == "categorical":
            return ""
        lacks_item = "true" if self.reading.item is None else f"c{self.reading.item} IS NULL"
        complaint = self.refusal("c0", "starts a row of totals, not a basket. Remove the row.")
        return f"WHEN {lacks_item} AND regexp_full_match(c0, '(?i)(grand |sub)?(totals?|sum):?') THEN {complaint}"

    def refusal(self, value: str, complaint: str) -> str:
        return refusal(self.grid.place, value, complaint)

    def unreadable_list(self, cell: str) -> str:
        return self.refusal(cell, "is not a list like ['a', 'b']. Mend its brackets and quotes.")
