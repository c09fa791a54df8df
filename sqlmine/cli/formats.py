"""The forms that a result can take."""

from enum import StrEnum

SCREEN_ROWS = 30


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


COPY_OPTIONS = {
    ".csv": "FORMAT csv, HEADER",
    ".json": "FORMAT json, ARRAY",
    ".jsonl": "FORMAT json",
    ".parquet": "FORMAT parquet",
}
DATA_SUFFIXES = (*COPY_OPTIONS, ".xlsx")
