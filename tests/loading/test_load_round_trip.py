"""Random baskets in every layout, separator and encoding come back, at once or by way of a question."""

import csv
import io
import json
import random

import pytest
from loading_support import readings

VOCABULARIES = {
    "utf-8": ["tea", "ice cream", "crème", "牛奶", "7up", '12" pie', "Ben's", "oat milk", "jam", "bun"],
    "utf-8-sig": [str(code) for code in range(101, 111)],
    "utf-16": [f"A{code}" for code in range(1, 11)],
    "cp1252": ["thé vert", "crème brûlée", "café", "pâté", "pain", "lait", "bière", "pêche", "riz", "sel"],
    "cp1251": ["чай", "хлеб", "молоко", "сыр", "масло", "яйца", "кефир", "пиво", "мука", "рыба"],
    "gbk": ["牛奶", "面包", "啤酒", "鸡蛋", "酸奶", "苹果", "香蕉", "蔬菜", "饮料", "猪肉"],
}
HEADERS = [["order_id", "product"], ["Kunde", "Ware"], ["", "items"]]
MARKS = [("1", "0"), ("True", "False"), ("x", ""), ("tak", "nie"), ("2", "0")]


def long_rows(rng, baskets, items):
    pairs = [[f"{1000 + number}", item] for number, basket in enumerate(baskets) for item in basket]
    header = rng.choice(HEADERS)
    if rng.random() < 0.5:
        return [[*header, "Preis"], *([*pair, f"{rng.randint(1, 999) / 100 + 0.001:.2f}"] for pair in pairs)]
    return [header, *pairs][rng.random() < 0.3 :]


def list_rows(rng, baskets, items):
    spell = rng.choice([",".join, "; ".join, "|".join, repr, json.dumps])
    return [rng.choice(HEADERS), *([number, spell(basket)] for number, basket in enumerate(baskets))]


def ragged_rows(rng, baskets, items):
    if rng.random() < 0.3:
        return [[f"T-{number}", *basket] for number, basket in enumerate(baskets)]
    return baskets


def padded_rows(rng, baskets, items):
    width, padding = max(map(len, baskets)), rng.choice(["", "NaN", "NA"])
    header = [[f"Item {number + 1}" for number in range(width)]] * rng.randint(0, 1)
    return header + [basket + [padding] * (width - len(basket)) for basket in baskets]


def onehot_rows(rng, baskets, items):
    yes, no = rng.choice(MARKS)
    rows = [
        ["id", *items],
        *([n, *(yes if item in basket else no for item in items)] for n, basket in enumerate(baskets)),
    ]
    return rng.choice([rows, [row[1:] for row in rows]])


def round_trip(con, save, seed):
    rng = random.Random(seed)
    encoding = rng.choice(list(VOCABULARIES))
    items = rng.sample(VOCABULARIES[encoding], rng.randint(4, 10))
    baskets = [rng.sample(items, rng.randint(1, 4)) for _ in range(rng.choice([6, 12, 50]))]
    baskets.insert(rng.randrange(len(baskets)), items[:2])
    rows = rng.choice([long_rows, list_rows, ragged_rows, padded_rows, onehot_rows])(rng, baskets, items)
    quoting, end = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), rng.choice(["\n", "\r\n"])
    csv.writer(text := io.StringIO(), delimiter=rng.choice(",;\t|"), quoting=quoting, lineterminator=end).writerows(
        rows
    )
    found = readings(con, save(text.getvalue().encode(encoding)))
    expected = sorted(map(sorted, baskets))
    assert any(sorted(sorted(map(str, basket)) for basket in reading) == expected for reading in found), text.getvalue()


@pytest.mark.parametrize("seed", range(80))
def test_random_baskets_come_back(con, save, seed):
    round_trip(con, save, seed)


@pytest.mark.parametrize("seed", range(6))
def test_random_names_survive_each_parser(con, save, seed):
    rng = random.Random(seed)
    names = ["a" + "".join(rng.choices(",;|'\"%{}[] é\\", k=6)) + f"{n}z" for n in range(6)]
    baskets = [sorted(rng.sample(names, rng.randint(1, 4))) for _ in range(20)]
    arff = "@relation r\n" + "".join(f"@attribute {name!r} {{t}}\n" for name in names) + "@data\n"
    arff += "".join(",".join("t" if name in basket else "?" for name in names) + "\n" for basket in baskets)
    assert list(readings(con, save(arff, "a.arff"))) == [baskets]
    assert list(readings(con, save("\n".join(map(json.dumps, baskets)), "a.jsonl"))) == [baskets]
    for rows in baskets, [["id", "items"], *enumerate(map(rng.choice([repr, json.dumps]), baskets))]:
        csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL).writerows(rows)
        assert list(readings(con, save(text.getvalue()))) == [baskets]
