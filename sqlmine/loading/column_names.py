"""What a column's name says about its role."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from difflib import get_close_matches

from sqlmine.errors import OptionError


def _any_of(words: str) -> str:
    return "(?:" + "|".join(words.split()) + ")"


BASKET = _any_of(
    "basket transaction trans txn trx tid order invoice receipt ticket bill cart session sale purchase visit "
    "transaksi faktur pedido factura transaccion transacao commande panier bestellung bestell beleg bon 订单 交易"
)
ITEM = _any_of(
    "item product prod sku article goods stock upc ean barcode "
    "produk barang producto articulo produto produit artikel produkt 商品 产品"
)
CODE = _any_of("id no nr num number nummer numero code key ref kode codigo # 号 编号")
LABEL = _any_of("name description desc title label list purchased bought nama nombre nome nom 名称")

# Best first. A name is matched whole, so that `order_date` and `item_count` are neither.
BASKET_NAMES = [rf"(?:sales?)?{CODE}?(?:de)?{BASKET}s?{CODE}?", CODE]
ITEM_NAMES = [rf"{LABEL}?{ITEM}s?{LABEL}?", "description", rf"{CODE}?{ITEM}{CODE}?"]
CUSTOMER_NAME = rf"{CODE}?{_any_of('customer user member client')}{CODE}?"
INDEX_NAME = r"|index|row|unnamed0|indexlevel0"
NUMBERED = re.compile(r"(.*?)([0-9]+)")


def _squeezed(name: str) -> str:
    """`Order No.` and `order_no` alike as `orderno`."""
    return re.sub(r"[^\w#]|_", "", unicodedata.normalize("NFKD", name).casefold())


def is_named(name: str, *patterns: str) -> bool:
    return any(re.fullmatch(pattern, _squeezed(name)) for pattern in patterns)


def best_named(names: Sequence[str], patterns: Sequence[str]) -> list[int]:
    """The positions that match the first pattern to match at all."""
    matches = ([position for position, name in enumerate(names) if is_named(name, pattern)] for pattern in patterns)
    return next(filter(None, matches), [])


def names_a_role(name: str) -> bool:
    return is_named(name, *BASKET_NAMES, *ITEM_NAMES, CUSTOMER_NAME)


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


def find_columns(wanted: Sequence[str], names: Sequence[str], option: str, file: object) -> tuple[int, ...]:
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
    return tuple(dict.fromkeys(positions))
