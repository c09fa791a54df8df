"""Every row is accounted for, and a load that fails changes nothing."""

import random
import subprocess
import sys
import time

import duckdb
import pytest
from loading_support import LONG, MANY, TEA, baskets_of
from typer.testing import CliRunner

from sqlmine.cli import app
from sqlmine.errors import InputError, OptionError
from sqlmine.loading import load, open_source

ONEHOT = "id,tea,jam\n1,1,1\n2,1,0\n"
LISTS = 'order,items\n1,"tea,jam"\n2,tea\n'
REFUSED = [
    ("a.csv", LONG + "3,tea,jam\n", "line 5"),
    ("a.csv", LONG + '3,"tea\n4,jam\n', "line 5"),
    ("a.csv", LONG + '\n3,"a\n\nb"\n\n4\n', "line 10"),
    ("a.csv", LONG + "3,tea\n" * MANY + "4\n", f"line {MANY + 5}"),
    ("a.csv", LONG + "3,tea\n" * MANY + "4,a,b,c,d\n", f"line {MANY + 5}"),
    ("a.csv", '"a",b\na\n' * MANY + 'a,"b', f"line {2 * MANY + 1}"),
    ("a.csv", "tea,jam\n" + "1,0\n1,1\n" * MANY + "1,maybe\n", f"line {2 * MANY + 2}: 'jam: maybe'"),
    ("a.csv", "id,items\n1,\"['a', 'b']\"\n2,['a']\n3,['a\n", "line 4"),
    ("a.csv", LONG + "3,a\0\n", "line 5"),
    ("a.dat", "1 2\n" * MANY + "3 x\n", f"line {MANY + 1}"),
    ("a.txt", "1 -1 -2\n2 -1\n", "line 2"),
    ("a.txt", "1 2:3:1 2\n1 2:3:1\n", "line 2"),
    ("a.arff", "@relation r\n@attribute a {t}\n@data\nf\n", "line 4"),
    ("a.jsonl", '["tea"]\n["jam\n', "not JSON"),
    ("a.json", '[{"id": 1, "items": [{"sku": 1}]}]', "nested"),
    ("a.csv", "", "no rows"),
    ("a.csv", "order,product\n", "no rows"),
    ("a.csv", "tea,jam\n0,0\n0,0\n", "no row with both"),
    ("a.parquet", "not this", "Parquet"),
    ("a.xlsx", "not this", "workbook"),
]


@pytest.mark.parametrize(("name", "content", "message"), REFUSED, ids=range(len(REFUSED)))
def test_a_bad_file_is_explained_and_the_old_table_stays(con, save, name, content, message):
    con.execute("CREATE TABLE t AS SELECT 42")
    with pytest.raises(InputError, match=message):
        load(con, save(content, name), "t", replace=True)
    assert con.execute("FROM t").fetchall() == [(42,)]


@pytest.mark.parametrize(
    ("header", "rows"),
    [("order,product", "1,tea\n1,jam\n2,tea"), ("id,tea,jam", "1,1,1\n2,1,0"), ("item1,item2", "tea,jam\ntea,")],
)
def test_skipped_rows_are_counted_by_reason(con, save, header, rows):
    commas = "," * header.count(",")
    loaded = load(
        con, save(f"# Shop\n{header}\n{commas}(kg)\n{rows}\n{commas}\n \n\ufeff{header}\nTotal{commas}\n"), "t"
    )
    assert baskets_of(con, loaded) == TEA
    assert loaded.rows.stored == len(rows.split())
    assert loaded.rows.skipped == {"title": 1, "units": 1, "empty": 2, "repeated header": 1, "totals": 1}
    assert con.execute("SHOW TABLES").fetchall() == [("t",)]


@pytest.mark.parametrize("content", [LONG, ONEHOT, LISTS], ids=["long", "onehot", "lists"])
def test_ids_that_exist_are_refused_until_an_option_joins_them(con, save, content):
    files = save(content)
    first = load(con, files, "t")
    for again in ({"files": files, "append": True}, {"files": files + save(content, "b.csv"), "replace": True}):
        with pytest.raises(InputError, match=r"^2 of the new basket ids exist already.*--join-baskets"):
            load(con, table="t", **again)
    assert baskets_of(con, first) == TEA
    assert load(con, files, "t", append=True, join_baskets=True).rows == first.rows
    later = save(content.replace("\n1,", "\n3,").replace("\n2,", "\n4,"))
    assert load(con, later, "t", append=True).added == 2


def test_rows_whose_ids_start_again_can_be_numbered_anew(con, save):
    load(con, save(ONEHOT), "t")
    assert baskets_of(con, load(con, save(ONEHOT), "t", append=True, ignore="id", allow_repeats=True)) == TEA * 2


@pytest.mark.parametrize(
    ("name", "header", "monday", "tuesday"),
    [
        ("a.csv", "", "tea,jam\ntea\n", "tea\ntea,jam\n"),
        ("a.csv", "tea,jam\n", "1,1\n0,0\n", "0,1\n1,1\n"),
        ("a.jsonl", "", '["tea", "jam"]\n["tea"]\n', '["jam"]\n["tea"]\n'),
        ("a.csv", "day,items\n", "mon,tea|jam\nmon,tea\n", "tue,tea|jam\ntue,tea\n"),
        ("a.txt", "", "1 -1 2 3 -1 -2\n2 -1 -2\n", "1 2 -1 3 -1 -2\n2 -1 -2\n"),
    ],
    ids=["baskets", "onehot", "arrays", "lists", "sequences"],
)
def test_a_file_with_no_ids_is_not_appended_twice(con, save, name, header, monday, tuesday):
    first, second = save(header + monday, name), save(header + tuesday, "next" + name)
    load(con, first, "t")
    before = con.execute("FROM t").fetchall()
    for files in first, first + second, save(header + monday + tuesday, "grown" + name):
        with pytest.raises(InputError, match=r"loaded already: 2 of its baskets.*--allow-repeats"):
            load(con, files, "t", append=True)
    assert con.execute("FROM t").fetchall() == before
    assert load(con, second, "t", append=True).added > 0
    for files in first, second:
        with pytest.raises(InputError, match="loaded already"):
            load(con, files, "t", append=True)
    assert load(con, first, "t", append=True, allow_repeats=True).rows.stored == 2


def test_a_single_basket_is_a_repeat_only_of_the_last(con, save):
    load(con, save("1 2\n3 4\n", "a.dat"), "t")
    assert load(con, save("1 2\n", "a.dat"), "t", append=True).added == 1
    with pytest.raises(InputError, match="loaded already"):
        load(con, save("1 2\n", "a.dat"), "t", append=True)


def test_appending_keeps_baskets_apart_and_codes_whole(con, save, tmp_path):
    save("1 2\n", "a.dat"), save("2 3\n", "b.dat")
    load(con, [tmp_path / "*.dat"], "t")
    with pytest.raises(OptionError, match="--replace"):
        load(con, [tmp_path / "a.dat"], "T")
    loaded = load(con, save("02 2\n", "c.dat"), "t", append=True)
    assert baskets_of(con, loaded) == [["1", "2"], ["2", "3"], ["02", "2"]]


def test_an_append_widens_a_column_and_never_rounds(con, save):
    load(con, save("order,product,price\n1,tea,2\n1,jam,3\n"), "t")
    load(con, save("price,order,product\n2.5,2,tea\n"), "t", append=True)
    load(con, save("price,order,product\n,3,tea\n"), "t", append=True)
    for content, message in [("order,product,price\n4,tea,free\n", "'price' is DOUBLE"), (LONG, "has the columns")]:
        with pytest.raises(InputError, match=message):
            load(con, save(content), "t", append=True)
    assert con.execute("SELECT list(price) FROM t").fetchall() == [([2, 3, 2.5, None],)]


def test_files_of_one_load_may_differ_in_order_and_be_empty(con, save):
    files = save(LONG, "a.csv") + save("product;order_id\nbun;3\n", "b.csv") + save("order_id,product\n", "c.csv")
    assert baskets_of(con, load(con, files, "t")) == [*TEA, ["bun"]]
    with pytest.raises(InputError, match="separate tables"):
        load(con, files + save(ONEHOT), "u")


def test_a_file_opens_on_a_read_only_database(tmp_path, save):
    duckdb.connect(db := tmp_path / "a.duckdb").close()
    with duckdb.connect(db, read_only=True) as con:
        assert baskets_of(con, open_source(con, save("tea,jam\ntea\n"))) == TEA


def test_load_and_mine_print_the_same_account(save, tmp_path):
    (file,) = save("Чек,Товар\n1,чай\n,\n1,сыр\n".encode("cp1251"))
    for words in (["load", file, "--db", tmp_path / "a.db", "--table", "t"], ["mine", "frequent", file, "--top", 1]):
        output = CliRunner().invoke(app, [*map(str, words), "--encoding", "cp1251"], catch_exceptions=False).output
        assert "layout long" in output
        assert "Rows: 3 read, 2 stored, 1 skipped (empty: 1)." in output


def command(*arguments):
    program = "import sys, typer, atexit; from sqlmine.cli.load import load; "
    program += "atexit.register(lambda: print('numba' in sys.modules)); typer.run(load)"
    return [sys.executable, "-c", program, *map(str, arguments)]


def test_the_command_sums_up_without_importing_numba(save, tmp_path):
    words = command(*save(LONG), "--db", tmp_path / "a.duckdb", "--table", "t", "--append")
    output = subprocess.check_output(words, text=True)
    assert "layout long, 2 baskets, 2 items" in output
    assert "Added 2 baskets" in output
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
