"""What was looked for, in words."""

from collections.abc import Callable
from typing import Any

from sqlmine.report.numbers import whole
from sqlmine.report.request import Mining


def _share(fraction: float) -> str:
    return f"{float(fraction) * 100:.10g}%"


def _listed(items: list[Any], conjunction: str) -> str:
    return f" {conjunction} ".join(map(str, items))


def _items(number: int) -> str:
    return "one item" if float(number) == 1 else f"{number} items"


def _column(sql: str) -> str:
    return sql.replace('"', "")


# The options that leave rows out, each as "a rule ...". Those that narrow the search most come first.
CONDITIONS: dict[str, Callable[[Any], str]] = {
    "max_size": lambda size: f"has at most {_items(size)}",
    "min_support": lambda share: f"is in at least {_share(share)} of the baskets",
    "min_count": lambda count: f"is in at least {whole(float(count))} of the baskets",
    "containing": lambda items: f"includes {_listed(items, 'and')}",
    "excluding": lambda items: f"does not include {_listed(items, 'or')}",
    "antecedent_in": lambda items: f"starts from {_listed(items, 'or')} only",
    "consequent_in": lambda items: f"leads to {_listed(items, 'or')}",
    "different": lambda column: f"has no two items of the same {_column(column)}",
    "min_size": lambda size: f"has at least {_items(size)}",
    "min_confidence": lambda share: f"has a confidence of at least {_share(share)}",
    "min_lift": lambda lift: f"has a lift of at least {float(lift):g}",
    "min_surprise": lambda surprise: f"has an evidence of at least {float(surprise):g}",
    "prune_redundant": lambda _: "is more reliable than any simpler rule",
}


def conditions(mining: Mining) -> dict[str, str]:
    given = {name: value for name, value in mining.options.items() if value is not False}
    return {name: phrase(given[name]) for name, phrase in CONDITIONS.items() if name in given}


def all_of(phrases: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))


def is_capped(mining: Mining, rows: int) -> bool:
    return rows == float(mining.options.get("top", -1))


def scope(mining: Mining, rows: int, least_count: int) -> list[str]:
    """Sentences for the top of the page."""
    options, is_rules = mining.options, mining.function == "association_rules"
    sentences = []
    if is_capped(mining, rows):
        best = f"most common rules, seen in {whole(least_count)} baskets or more" if is_rules else "strongest findings"
        sentences.append(f"The search was limited to the {whole(rows)} {best}. There may be many others.")
    if phrases := list(conditions(mining).values()):
        sentences.append(f"Each {'rule' if is_rules else 'finding'} {all_of(phrases)}.")
    if not is_rules:
        alike = ["about the same size"] if options.get("adjust_for_size", True) else []
        alike += [f"the same {_column(options['adjust_for'])}"] if "adjust_for" in options else []
        if "min_surprise" not in options:
            sentences.append("Only what is too strong to be luck is shown.")
        if alike:
            sentences.append(f"Baskets are compared with others of {all_of(alike)}.")
        if "customer" in options:
            sentences.append("A customer who repeats a purchase weighs only once in the evidence.")
    if "weight" in options:
        sentences.append(f"Each basket counts as often as its {_column(options['weight'])} says.")
    return sentences
