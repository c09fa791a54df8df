"""Files as people save them, each with its right reading."""

import csv
import gzip
import json
import random
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pytest

from sqlmine.errors import InputError, OptionError
from sqlmine.loading import AmbiguousError, load, open_source
from sqlmine.loading.grid import SAMPLE_ROWS

DATA = Path(__file__).parents[2].parent / "shared" / "data"
WILD = list(csv.DictReader((DATA / "wild.csv").read_text().splitlines())) if DATA.exists() else []
LONG = "order_id,product\n1,tea\n1,jam\n2,tea\n"
TEA = [["jam", "tea"], ["tea"]]
MANY = 3 * SAMPLE_ROWS
ARFF = "@relation r\n@attribute tea{t}\n@attribute 'jam' {0,1}\n@data\n"


@pytest.fixture
def con():
    with duckdb.connect() as con:
        yield con


@pytest.fixture
def save(tmp_path):
    def save(content, name="data.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [tmp_path / name]

    return save


def baskets_of(con, source):
    pairs = f"SELECT {source.basket or 'rowid'} AS b, unnest([{source.item}], max_depth := 2) AS i FROM {source.table}"
    rows = con.execute(f"SELECT list_sort(list_distinct(list(i))) FROM ({pairs}) GROUP BY b ORDER BY b").fetchall()
    return [items for (items,) in rows]


@pytest.mark.parametrize("expected", WILD, ids=lambda row: row["file"])
def test_wild_files_need_no_option(con, expected):
    loaded = load(con, [DATA / "wild" / expected["file"]], "t")
    pairs = f"SELECT DISTINCT {loaded.basket or 'rowid'} AS b, unnest([{loaded.item}], max_depth := 2) AS i FROM t"
    con.execute(f"CREATE TABLE p AS SELECT DISTINCT * FROM ({pairs}) WHERE i IS NOT NULL")
    tops = con.execute(
        "SELECT (SELECT count(*) n FROM p GROUP BY i ORDER BY n DESC LIMIT 1), "
        "(SELECT count(*) n FROM p JOIN p q ON p.b = q.b AND p.i < q.i GROUP BY p.i, q.i ORDER BY n DESC LIMIT 1)"
    ).fetchone()
    assert [loaded.baskets, loaded.items, *tops] == [int(number) for number in list(expected.values())[1:]]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("padded.csv", "a,b,,\na,,,\n,,,\nb,c,,\n", [["a", "b"], ["a"], ["b", "c"]]),
        ("codes.csv", "007,7\n007\n07\n", [["007", "7"], ["007"], ["07"]]),
        ("header.csv", "item1,item2\na,b\na,\n", [["a", "b"], ["a"]]),
        ("spaces.csv", "tea, ice cream\nice cream ,tea\n", [["ice cream", "tea"]] * 2),
        ("na.csv", "tea,jam,NA\ntea,NA,NA\n", TEA),
        ("title.csv", "Sales export\n\n" + LONG.replace(",", ";").replace("\n", "\r\n"), TEA),
        ("utf16.tsv", LONG.replace(",", "\t").encode("utf-16"), TEA),
        ("latin.csv", LONG.replace("jam", "crème brûlée").encode("cp1252"), [["crème brûlée", "tea"], ["tea"]]),
        ("glob[1].csv.gz", gzip.compress(LONG.encode(), mtime=0), TEA),
        ("break.csv", LONG + '3,"a\nb"\n', [*TEA, ["a\nb"]]),
        ("fenced.csv", "```csv\ntea,jam\ntea\n```\n", TEA),
        ("floats.csv", "1,2.0,3.0\n2,,\n3,2.0,\n", [[1, 2, 3], [2], [2, 3]]),
        ("joined.csv", LONG + "order_id,product\n", TEA),
        ("onehot.csv", "tea,jam\n1,1\n2,0\n0,0\n", [*TEA, []]),
        ("lists.csv", "id,items\n1,\"['a, b', 'c']\"\n2,['c']\n", [["a, b", "c"], ["c"]]),
        ("kinds.csv", "hue,size\nred,S\nred,?\ntan,S\n", [["hue=red", "size=S"], ["hue=red"], ["hue=tan", "size=S"]]),
        ("fimi.dat", "1 20 \n\n3\n", [[1, 20], [3]]),
        ("sparse.arff", ARFF + "t,1 % both\n{0 t}\n?,0\n", [*TEA, []]),
        ("lists.jsonl", '{"id": 1, "items": ["tea", " jam"]}\n{"id": 2, "items": ["tea"]}\n', TEA),
        ("arrays.jsonl", '["tea", "jam"]\n["tea"]\n', TEA),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_small_files(con, save, name, content, expected):
    assert baskets_of(con, load(con, save(content, name), "t")) == expected


@pytest.mark.parametrize(
    ("name", "start", "late", "expected"),
    [
        ("a.dat", "1 2\n" * MANY, "007 7\n", ["007", "7"]),
        ("a.csv", "a,b\na\n" * MANY, 'c,d,e,"f,g"\r\n', ["c", "d", "e", "f,g"]),
        ("a.csv", '"a",b\na\n' * MANY, "c," * 99 + "d\n", ["c", "d"]),
        ("a.csv", "order,item\n" + "1,7\n" * MANY, "2,007\n", ["007"]),
    ],
    ids=["fimi code", "quotes", "long line", "long code"],
)
def test_a_surprise_past_the_sample_is_read_rightly(con, save, name, start, late, expected):
    assert baskets_of(con, load(con, save(start + late, name), "t"))[-1] == expected


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("a.csv", LONG + "3,tea,jam\n", 5),
        ("a.csv", LONG + '3,"tea\n4,jam\n', 5),
        ("a.csv", LONG + "3,tea\n" * MANY + "4\n", MANY + 5),
        ("a.csv", '"a",b\na\n' * MANY + 'a,"b', 2 * MANY + 1),
        ("a.csv", "tea,jam\n" + "1,0\n0,1\n" * MANY + "1,maybe\n", 2 * MANY + 2),
        ("a.dat", "1 2\n" * MANY + "3 x\n", MANY + 1),
        ("a.jsonl", '["tea"]\n["jam\n', 2),
        ("a.csv", LONG + "Total,\n", 5),
        ("a.csv", "tea,jam\n-,-\n1,0\n0,1\n", 2),
        ("a.arff", ARFF + "t,2\n", 5),
    ],
    ids=range(10),
)
def test_a_bad_line_is_named_and_the_old_table_stays(con, save, name, content, line):
    con.execute("CREATE TABLE t AS SELECT 42")
    with pytest.raises(InputError, match=f"{name}, line {line}:"):
        load(con, save(content, name), "t", replace=True)
    assert con.execute("FROM t").fetchall() == [(42,)]


def test_an_unclear_file_shows_its_readings(con, save):
    files = save("who,when,what\n7,mon,tea\n7,mon,jam\n7,tue,tea\n8,tue,tea\n")
    with pytest.raises(AmbiguousError, match="--layout long --basket"):
        load(con, files, "t")
    assert baskets_of(con, load(con, files, "t", basket=["who", "when"], item="what")) == [*TEA, ["tea"]]


def test_appending_keeps_baskets_apart_and_codes_whole(con, save, tmp_path):
    save("1 2\n", "a.dat"), save("2 3\n", "b.dat")
    load(con, [tmp_path / "*.dat"], "t")
    with pytest.raises(OptionError, match="--replace"):
        load(con, [tmp_path / "a.dat"], "T")
    loaded = load(con, save("02 2\n", "c.dat"), "t", append=True)
    assert baskets_of(con, loaded) == [["1", "2"], ["2", "3"], ["02", "2"]]


def test_long_parquet_is_streamed_on_a_read_only_database(tmp_path, save):
    parquet, db = str(tmp_path / "a.parquet"), str(tmp_path / "a.duckdb")
    with duckdb.connect(db) as con:
        con.read_csv(str(save(LONG)[0])).write_parquet(parquet)
    with duckdb.connect(db, read_only=True) as con:
        source = open_source(con, [parquet])
        assert (source.parquet, baskets_of(con, source)) == (parquet, TEA)
        assert baskets_of(con, open_source(con, save("tea,jam\ntea\n"))) == TEA


@pytest.mark.parametrize("seed", range(8))
def test_random_names_survive_each_parser(con, save, tmp_path, seed):
    rng = random.Random(seed)
    names = ["a" + "".join(rng.choices(",;|'\"%{}[] é\\", k=6)) + f"{n}z" for n in range(6)]
    baskets = [sorted(rng.sample(names, rng.randint(1, 4))) for _ in range(20)]
    quoted = [repr(name) for name in names]
    arff = "@relation r\n" + "".join(f"@attribute {name} {{t}}\n" for name in quoted) + "@data\n"
    arff += "".join(",".join("t" if name in basket else "?" for name in names) + "\n" for basket in baskets)
    assert baskets_of(con, load(con, save(arff, "a.arff"), "t")) == baskets
    for rows in baskets, [["id", "items"], *enumerate(map(rng.choice([repr, json.dumps]), baskets))]:
        with (tmp_path / "a.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
        assert baskets_of(con, load(con, [tmp_path / "a.csv"], "t", replace=True)) == baskets


def command(*arguments):
    program = "import sys, typer, atexit; from sqlmine.cli.load import load; "
    program += "atexit.register(lambda: print('numba' in sys.modules)); typer.run(load)"
    return [sys.executable, "-c", program, *map(str, arguments)]


def test_the_command_sums_up_without_importing_numba(save, tmp_path):
    output = subprocess.check_output(command(*save(LONG), "--db", tmp_path / "a.duckdb", "--table", "t"), text=True)
    assert "layout long, 2 baskets, 2 items" in output
    assert "frequent_itemsets(t, order_id, product" in output
    assert output.endswith("False\n")


def test_a_killed_load_leaves_the_old_table(save, tmp_path):
    db = tmp_path / "a.duckdb"
    with duckdb.connect(str(db)) as con:
        con.execute("CREATE TABLE t AS SELECT 42")
    size = db.stat().st_size
    rng = random.Random(0)
    lines = "".join(" ".join(map(str, rng.sample(range(10**6), 20))) + "\n" for _ in range(1000))
    with subprocess.Popen(command(*save(lines * 700, "a.dat"), "--db", db, "--table", "t", "--replace")) as process:
        while process.poll() is None and db.stat().st_size < size + 500_000:  # Until new rows are on disk.
            time.sleep(0.002)
        process.kill()
    with duckdb.connect(str(db)) as con:
        assert con.execute("FROM t LIMIT 2").fetchall() == [(42,)]
