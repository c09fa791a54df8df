"""What a column's name says about its role. Names only break ties: the values must bear them out."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from difflib import get_close_matches

from sqlmine.errors import OptionError

_BASKET = (
    "(basket|transaction|trans|txn|trx|tid|order|invoice|receipt|ticket|bill|cart|session|sale|purchase|visit|transaksi"
    "|faktur|pedido|factura|transaccion|transacao|commande|panier|bestellung|bestell|beleg|bon|订单|交易)"
)
_ITEM = (
    "((line)?item|product|prod|sku|article|goods|stock|upc|ean|barcode"
    "|produk|barang|producto|articulo|produto|produit|artikel|produkt|商品|产品)"
)
_LABEL = "(name|description|desc|title|label|list|purchased|bought|nama|nombre|nome|nom|名称)"
CODE = "(id|no|nr|num|number|nummer|numero|code|key|ref|kode|codigo|#|号|编号)"

# Best first. A name is matched whole, so that `order_date` and `item_count` are neither.
BASKET_NAMES = [f"(sales?)?{CODE}?(de)?{_BASKET}s?{CODE}?", CODE]
ITEM_NAMES = [f"{_LABEL}?{_ITEM}s?{_LABEL}?", "description", f"{CODE}?{_ITEM}{CODE}?"]
CUSTOMER_NAME = f"{CODE}?(customer|user|member|client){CODE}?"
INDEX_NAME = "|index|row|unnamed0|indexlevel0"
ROLES = [*BASKET_NAMES, *ITEM_NAMES, CUSTOMER_NAME]
NUMBERED = re.compile("(.*?)([0-9]+)")


def is_named(name: str, *patterns: str) -> bool:
    """`Order No.` and `order_no` are both matched as `orderno`."""
    squeezed = re.sub(r"[^\w#]|_", "", unicodedata.normalize("NFKD", name).casefold())
    return any(re.fullmatch(pattern, squeezed) for pattern in patterns)


def numbered_series(names: Sequence[str]) -> tuple[str, list[int]]:
    """The stem and positions of the longest series like `item1, item2` or `0, 1, 2`; no positions if there is none."""
    series = defaultdict(list)
    for position, name in enumerate(names):
        if match := NUMBERED.fullmatch(name):
            series[match[1]].append((position, int(match[2])))
    stem, members = max(series.items(), key=lambda entry: len(entry[1]), default=("", []))
    numbers = [number for _, number in members]
    if len(numbers) < 2 or numbers[0] > 2 or numbers != list(range(numbers[0], numbers[0] + len(numbers))):
        return "", []
    return stem, [position for position, _ in members]


def unique_names(header: Sequence[str]) -> list[str]:
    """Names that a table can take: none empty, none repeated."""
    names: dict[str, str] = {}
    for position, cell in enumerate(header, 1):
        name = cell or f"column{position}"
        while name.lower() in names:
            name += f"_{position}"
        names[name.lower()] = name
    return list(names.values())


def find_columns(wanted: Sequence[str], names: Sequence[str], option: str, file: object) -> list[int]:
    """The positions of columns given by name in any letter case, by number from 1, or as `a,b`."""
    by_name = {str(position + 1): position for position in range(len(names))}
    by_name |= {name.lower(): position for position, name in enumerate(names)}
    positions = []
    for text in wanted:
        for part in [text] if text.lower() in by_name else text.strip("()").split(","):
            name = part.lower() if part.lower() in by_name else part.strip(" \"'").lower()
            if name not in by_name:
                candidates = get_close_matches(part, names) or names[:20]
                raise OptionError(f"{file} has no column {part!r} for {option}. Candidates: {', '.join(candidates)}.")
            positions.append(by_name[name])
    return list(dict.fromkeys(positions))
