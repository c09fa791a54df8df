"""Files as people save them, each with its right reading or the question that leads to it."""

import csv

import pytest
from loading_support import DATA, LONG, MANY, TEA, as_options, baskets_of, readings

from sqlmine.errors import OptionError
from sqlmine.loading import AmbiguousError, load

REAL = [
    (folder, row)
    for folder in ("wild", "misread")
    if DATA.exists()
    for row in csv.DictReader((DATA / f"{folder}.csv").read_text().splitlines())
]
FLAGS = [["jam", "tea"], ["tea"], ["bun", "jam"], []]
PLAIN = {
    "padded": ("a,b,,\na,,,\n,,,\nb,c,,\n", [["a", "b"], ["a"], ["b", "c"]]),
    "codes": ("007,7\n007\n07\n", [["007", "7"], ["007"], ["07"]]),
    "numbered header": ("item1,item2\na,b\na,\n", [["a", "b"], ["a"]]),
    "spaces": ("tea, ice cream\nice cream ,tea\n", [["ice cream", "tea"]] * 2),
    "NA padding": ("tea,jam,NA\ntea,NA,NA\n", TEA),
    "two paddings": ("a,b,NULL\nb,NaN,NULL\n", [["a", "b"], ["b"]]),
    "zero padding": ("3,4,5\n4,0,0\n5,3,0\n", [[3, 4, 5], [4], [3, 5]]),
    "NA as an item": ("EU,NA\nNA\n", [["EU", "NA"], ["NA"]]),
    "floats": ("1,2.0,3.0\n2,,\n3,2.0,\n", [[1, 2, 3], [2], [2, 3]]),
    "leading id": ("T1,tea,jam\nT2,tea\n", TEA),
    "leading count": ("2,tea,jam\n1,tea\n", TEA),
    "id above any length": ("id,items\n1,tea,jam\n2,tea\n", TEA),
    "date beside items": ("date,item 1,item 2\n2024-01-02,tea,jam\n2024-01-02,tea,\n", TEA),
    "quoted lines": ('"tea,jam"\n"tea"\n', TEA),
    "literal lines": ("['tea', 'jam']\n['tea']\n", TEA),
    "title": ("Sales export\n\n" + LONG.replace(",", ";").replace("\n", "\r\n"), TEA),
    "comments": ("# Exported: today\n# Source: till\n" + LONG, TEA),
    "group names": ("Order,,\norder_id,product,price\n1,tea,2.5\n1,jam,1\n2,tea,2.5\n", TEA),
    "pandas long": (",product\n7,tea\n7,jam\n8,tea\n", TEA),
    "pandas lists": (',items\n0,"tea,jam"\n1,tea\n', TEA),
    "R long": ('"","Kunde","Ware"\n"1",7,"tea"\n"2",7,"jam"\n"3",8,"tea"\n', TEA),
    "unknown names": ("Ware,Kunde\ntea,K7\njam,K7\ntea,K8\n", TEA),
    "long with no header": ("7,tea\n7,jam\n8,tea\n", TEA),
    "empty column": ("Kunde,,Ware,note\n7,,tea,\n7,,jam,\n8,,tea,\n", TEA),
    "amounts called sales": ("Order ID,Sales,Product\n7,1.5,tea\n7,2.5,jam\n8,1.5,tea\n", TEA),
    "NULL item": (LONG + "2,NULL\n", TEA),
    "python lists": ("id,items\n1,\"['a, b', 'c', nan]\"\n2,['c']\n", [["a, b", "c"], ["c"]]),
    "numpy lists": ("id,items\n1,['tea' 'jam']\n2,['tea']\n", TEA),
    "sets": ("id,items\n1,\"frozenset({'tea', 'jam'})\"\n2,{tea}\n", TEA),
    "ideographic comma": (
        "菜,料,分\n甲,茶、盐,8\n乙,盐、糖,7\n丙,茶、糖,8\n",
        [["盐", "茶"], ["盐", "糖"], ["糖", "茶"]],
    ),
    "quantities": ("tea,jam\n1,1\n2,0\n0,0\n", [*TEA, []]),
    "yes and no": ("id,tea,jam,bun\n1,sim,sim,nao\n2,sim,nao,nao\n3,nao,sim,sim\n4,nao,nao,nao\n", FLAGS),
    "own names": ("tea,jam,bun\ntea,jam,ei\ntea,jam,bun\nei,ei,ei\n", [TEA[0], ["bun", "jam", "tea"], []]),
    "one mark": ("id,tea,jam,bun\n1,ok,ok,\n2,ok,,\n3,,ok,ok\n4,,,\n", FLAGS),
    "sums": ("tea,jam,bun\n1,1,0\n1,0,0\n0,1,1\n0,0,0\n2,2,1\n", FLAGS),
    "ids with colons": ("1:,tea,jam\n2:,tea\n", TEA),
    "remarks": ("tea,jam,bun,note\n1,1,0,late\n1,0,0,\n0,1,1,paid twice\n0,0,0,\n", FLAGS),
    "codes above flags": ("101,102,103\n1,1,0\n1,0,0\n", [[101, 102], [101]]),
    "categorical": ("hue,size\nred,S\nred,?\ntan,S\n", [["hue=red", "size=S"], ["hue=red"], ["hue=tan", "size=S"]]),
    "unicode forms": (
        "id,item\n1,café au lait\n1,a\n2,cafe\u0301\u00a0au lait\n",
        [["a", "café au lait"], ["café au lait"]],
    ),
}
RESTARTS = "day,receipt,product\n" + "".join(
    f"2024-01-0{day},{row}\n" for day in (1, 2) for row in ("1,tea", "1,jam", "2,tea")
)
ASKED = {
    "unknown flags": ("tea,jam,bun\nkyllä,kyllä,ei\nkyllä,ei,ei\nei,kyllä,kyllä\nei,ei,ei\n", FLAGS),
    "survey codes": ("tea,jam\n" + "1,1\n1,2\n2,2\n" * 2, [*TEA, []] * 2),
    "amount among flags": ("age,tea,jam\n" + "31,1,1\n45,1,0\n" * 4, TEA * 4),
    "unknown columns": ("Kunde,Ware,Menge\n7,tea,1\n7,jam,2\n8,tea,1\n", TEA),
    "customer and day": (
        "who,day,item\n7,2024-01-01,tea\n8,2024-01-01,tea\n7,2024-01-01,jam\n7,2024-01-02,tea\n",
        [*TEA, ["tea"]],
    ),
    "receipts start again": (RESTARTS, TEA * 2),
    "id in the first row only": ("order,product\n1,tea\n,jam\n2,tea\n", TEA),
    "odd separator": ("id,items\n1,tea/jam\n2,tea\n3,jam\n", [*TEA, ["jam"]]),
    "spaces in a cell": ("id,items\n1,a_b c\n2,a_b\n3,c\n", [["a_b", "c"], ["a_b"], ["c"]]),
    "single items": ("order,product\n1,tea\n2,jam\n", [["tea"], ["jam"]]),
    "words": ("tea jam\ntea\n", TEA),
    "title above baskets": ("My shop log\n\ntea,jam\ntea\n", TEA),
    "header or basket": ("left,right\n" + "tea,jam\ntea,\n" * 3 + "jam,tea\n", [*TEA * 3, TEA[0]]),
    "pairs of integers": ("1 10\n1 11\n2 10\n2 12\n3 11\n", [[10, 11], [10, 12], [11]]),
}


@pytest.mark.parametrize(("folder", "expected"), REAL, ids=[row["file"] for _, row in REAL])
def test_real_files(con, folder, expected):
    files = [DATA / folder / expected["file"]]
    try:
        loaded = load(con, files, "t")
    except AmbiguousError as question:
        assert folder == "misread"
        loaded = load(con, files, "t", **as_options(next(iter(question.offers))))
    pairs = f"SELECT DISTINCT {loaded.basket or 'rowid'} AS b, unnest([{loaded.item}], max_depth := 2) AS i FROM t"
    con.execute(f"CREATE TABLE p AS SELECT DISTINCT * FROM ({pairs}) WHERE i IS NOT NULL")
    tops = con.execute(
        "SELECT (SELECT count(*) n FROM p GROUP BY i ORDER BY n DESC LIMIT 1), "
        "(SELECT count(*) n FROM p JOIN p q ON p.b = q.b AND p.i < q.i GROUP BY p.i, q.i ORDER BY n DESC LIMIT 1)"
    ).fetchone()
    assert [loaded.baskets, loaded.items, *tops] == [int(number) for number in list(expected.values())[1:]]


@pytest.mark.parametrize("case", PLAIN)
def test_a_plain_file_needs_no_option(con, save, case):
    content, expected = PLAIN[case]
    assert baskets_of(con, load(con, save(content), "t")) == expected


@pytest.mark.parametrize("case", ASKED)
def test_a_question_leads_to_the_right_reading_and_every_offer_loads(con, save, case):
    content, expected = ASKED[case]
    with pytest.raises(AmbiguousError):
        load(con, save(content), "t")
    assert sorted(expected) in map(sorted, list(readings(con, save(content))))


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("items\ntea|jam\ntea|sale items\n", {"item": "items"}, [TEA[0], ["sale items", "tea"]]),
        ("a,b,c\n7,mon,tea\n7,mon,jam\n7,tue,tea\n", {"basket": ["A", "2"], "item": "c"}, TEA),
        ("a,b,c\n7,mon,tea\n7,mon,jam\n7,tue,tea\n", {"basket": "(a, b)", "item": "c"}, TEA),
        ("tea,jam,bun\n1,1,1\n1,0,1\n", {"ignore": ["bun"]}, TEA),
        ("tea,jam\n1,1\n1,0\n", {"layout": "categorical"}, [["jam=1", "tea=1"], ["jam=0", "tea=1"]]),
        (
            "order,product\n1,tea\n",
            {"header": False, "layout": "baskets", "id_column": False},
            [["order", "product"], ["1", "tea"]],
        ),
        ("7,3,4\n9,3\n", {"id_column": True}, [[3, 4], [3]]),
        ('a "broken" title, "\nand more\ntea,jam\ntea\n', {"skip": 2}, TEA),
        ("tea:jam\ntea\n", {"delimiter": ":"}, TEA),
        ("tea + jam\ntea\n", {"item_separator": "+"}, TEA),
        ("id,items\n1,tea and jam\n2,tea\n", {"item_separator": " and "}, TEA),
        ("tea,jam\nlots,some\nsome,no\n", {"present": ["lots", "some"]}, TEA),
        ("who,tea,jam\nann,1,0\nann,0,1\nbob,1,0\n", {"layout": "onehot", "basket": "who"}, TEA),
    ],
    ids=range(13),
)
def test_options(con, save, content, options, expected):
    assert baskets_of(con, load(con, save(content), "t", **options)) == expected


@pytest.mark.parametrize(
    "options",
    [{"layout": "wide"}, {"item": "prodct"}, {"delimiter": "ab"}, {"skip": -1}, {"encoding": "hex"}, {"decimal": "x"}],
    ids=str,
)
def test_a_bad_option_is_named(con, save, options):
    with pytest.raises(OptionError, match=f"--{next(iter(options))}"):
        load(con, save(LONG), "t", **options)


@pytest.mark.parametrize(
    ("name", "start", "late", "expected"),
    [
        ("a.dat", "1 2\n" * MANY, "007 7\n", ["007", "7"]),
        ("a.csv", "a,b\na\n" * MANY, 'c,d,e,"f,g"\r\n', ["c", "d", "e", "f,g"]),
        ("a.csv", '"a",b\na\n' * MANY, "c," * 99 + "d\n", ["c", "d"]),
        ("a.csv", "order,item\n" + "1,7\n1,8\n" * MANY, "2,007\n", ["007"]),
        ("a.csv", "order,item\n" + "1,a\n1,b\n" * 40_000, "2,é\n", ["é"]),
    ],
    ids=["fimi code", "quotes", "long line", "long code", "accent"],
)
def test_a_surprise_past_the_sample_is_read_rightly(con, save, name, start, late, expected):
    assert baskets_of(con, load(con, save(start + late, name), "t"))[-1] == expected


@pytest.mark.parametrize(
    ("other", "is_named"), [("TEA", True), ("tea.", True), ("\uff54\uff45\uff41", True), ("bun", False)]
)
def test_items_that_look_alike_are_kept_apart_and_named(con, save, other, is_named):
    loaded = load(con, save(f"{LONG}2,{other}\n"), "t")
    assert loaded.items == 3
    assert any(repr(other) in note for note in loaded.notes) == is_named
