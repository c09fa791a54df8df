"""Each format, encoding and archive."""

import bz2
import gzip
import io
import lzma
import zipfile
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from loading_support import LONG, MANY, TEA, baskets_of, readings

from sqlmine.errors import InputError
from sqlmine.loading import AmbiguousError, load, open_source, open_table

ARFF = "@relation r\n@attribute tea{t}\n@attribute 'jam' {0,1}\n@data\n"


def zipped(text):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("sales.csv", text)
    return buffer.getvalue()


FILES = {
    "a.tsv": (LONG.replace(",", "\t").encode("utf-16"), TEA),
    "bom.csv": (LONG.encode("utf-8-sig") + b"\x1a", TEA),
    "returns.tsv": ("order\tproduct\tcount\tprice\n1\ttea\t1\t2\n1\tjam\t-1\t-2\n2\ttea\t1\t2\n", TEA),
    "mac.csv": (LONG.replace("\n", "\r"), TEA),
    "excel.csv": ("sep=:\n" + LONG.replace(",", ":"), TEA),
    "fenced.csv": ("```csv\ntea,jam\ntea\n```\n", TEA),
    "single.csv": ("'tea','jam'\n'tea'\n", TEA),
    "spaced.csv": ('tea,  "jam" \n"tea"\n', TEA),
    "inches.csv": (LONG + '3,12" pie\n', [*TEA, ['12" pie']]),
    "glob[1].csv.gz": (gzip.compress(LONG.encode()), TEA),
    "a.csv.bz2": (bz2.compress(LONG.encode()), TEA),
    "a.csv.xz": (lzma.compress(LONG.encode()), TEA),
    "a.csv.zst": (pa.compress(LONG.encode(), "zstd", asbytes=True), TEA),
    "a.zip": (zipped(LONG), TEA),
    "fimi.dat": ("% made up\n1  20\t4 \n\n# more\n3\n", [[1, 4, 20], [3]]),
    "words.txt": ("# shop log\n\ntea jam bun\ntea bun\nmilk\n", [["bun", "jam", "tea"], ["bun", "tea"], ["milk"]]),
    "named.txt": ("@CONVERTED_FROM_TEXT\n@ITEM=1=tea\n@ITEM=2=jam\n1 2\n1\n", TEA),
    "sparse.arff": (ARFF + "t,1 % both\n{0 t}\n?,0\n", [*TEA, []]),
    "odd.arff": (
        "@relation r\n@attribute chrom {x,y}\n@attribute 'a\\tb' numeric\n@data\nx,1.0E-4\n{}\n",
        [["a\tb", "chrom=x"], ["chrom=x"]],
    ),
    "lists.jsonl": ('{"id": 1, "items": ["tea", " jam"]}\n\n{"id": 2, "items": ["tea", null]}\n', TEA),
    "arrays.jsonl": ('["tea", "jam"]\n["tea"]\n', TEA),
    "arrays.json": ("[[1, 2], [1]]", [[1, 2], [1]]),
    "long.json": ('[{"order": 1, "item": "tea"}, {"item": "jam", "order": "1"}, {"order": 2, "item": "tea"}]', TEA),
    "flags.ndjson": ('{"tea": true, "jam": true}\n{"tea": true}\n{"tea": false, "jam": false}\n', [*TEA, []]),
}


@pytest.mark.parametrize("name", FILES)
def test_formats(con, save, name):
    content, expected = FILES[name]
    assert baskets_of(con, load(con, save(content, name), "t")) == expected
    assert baskets_of(con, open_source(con, save(content, name))) == expected


@pytest.mark.parametrize("copies", [1, 10, 1000])
@pytest.mark.parametrize(
    ("encoding", "header", "items"),
    [
        ("cp1251", "Чек,Товар", ["сыр", "чай"]),
        ("cp1252", "id,item", ["crème brûlée", "thé"]),
        ("gbk", "订单,商品", ["牛奶", "茶"]),
    ],
)
def test_an_encoding_is_found_or_offered(con, save, encoding, header, items, copies):
    files = save((header + "\n" + "".join(f"{n},{item}\n" for n in range(copies) for item in items)).encode(encoding))
    assert [items] * copies in readings(con, files)
    assert [items] * copies in readings(con, files, encoding=encoding)


@pytest.mark.parametrize(
    ("encoding", "item"), [("gbk", "茶"), ("gbk", "酸奶 鸡蛋"), ("big5", "香蕉"), ("cp1255", "חלב")]
)
def test_short_text_that_looks_like_another_encoding_is_asked_about(con, save, encoding, item):
    files = save(f"order,item\n1,a\n1,{item}\n".encode(encoding))
    with pytest.raises(AmbiguousError, match=f"--encoding .* gives '{item}'"):
        load(con, files, "t")
    assert [["a", item]] in list(readings(con, files))


@pytest.mark.parametrize("copies", [10, MANY])
def test_a_quoted_line_break_has_one_spelling(con, save, copies):
    content = "order,item\r\n" + "".join(f'{n},"a\r\nb"\r\n{n},c\r\n' for n in range(copies))
    assert baskets_of(con, load(con, save(content), "t")) == [["a\nb", "c"]] * copies


@pytest.mark.parametrize(
    ("content", "columns", "rows"),
    [
        ("1 -1 2 3 -1 -2\n2 -1 -2\n", ["customer", "time", "item"], [(1, 1, 1), (1, 2, 2), (1, 2, 3), (2, 1, 2)]),
        (
            "@ITEM=1=tea\n@ITEM=-1=|\n<5> 1 -1 <9> 1 -1 -2\n",
            ["customer", "time", "item"],
            [(1, 5, "tea"), (1, 9, "tea")],
        ),
        ("3 1:6:1 5\n# c\n4:-2:-2\n", ["basket", "item", "value"], [(1, 3, 1), (1, 1, 5), (2, 4, -2)]),
        (
            ARFF + "t,1,{5}\n{0 t}\n?,0, {2}\n",
            ["basket", "item", "weight"],
            [(1, "tea", 5), (1, "jam", 5), (2, "tea", 1), (3, None, 2)],
        ),
    ],
    ids=["sequences", "timed sequences", "values", "weights"],
)
def test_formats_that_carry_more_than_items(con, save, content, columns, rows):
    load(con, save(content, "a.txt"), "t")
    assert (con.table("t").columns, con.execute("FROM t").fetchall()) == (columns, rows)


def test_a_zip_in_an_unknown_method_gets_a_message(con, save):
    archive = bytearray(zipped(LONG))
    archive[8] = archive[archive.index(b"PK\1\2") + 10] = 9  # Deflate64
    with pytest.raises(InputError, match="unpack it first"):
        load(con, save(bytes(archive), "a.zip"), "t")


def test_workbooks(con, tmp_path):
    files = [tmp_path / "a.xlsx"]
    with xlsxwriter.Workbook(files[0]) as workbook:
        workbook.add_worksheet("Notes").write("A1", "Read me")
        sheet = workbook.add_worksheet("Sales")
        for row, cells in enumerate([["order", "product", "price"], [1, "tea", 2.5], [None, "jam", 1], [2, "tea"]], 1):
            sheet.write_row(row, 1, cells)
        sheet.merge_range("B3:B4", 1)
        sheet.write_formula("D5", "=#REF!", None, "#REF!")
    with pytest.raises(InputError, match="--sheet Sales"):
        load(con, files, "t")
    with pytest.raises(InputError, match="row 5: '#REF!' in column D"):
        load(con, files, "t", sheet="sales")
    assert baskets_of(con, load(con, files, "t", sheet="Sales", ignore="price")) == TEA


def write_parquet(path, order=(1, 1, 2), product=("tea", "jam ", "tea")):
    path.parent.mkdir(exist_ok=True)
    pq.write_table(pa.table({"order_id": order, "product": product}), path)


@pytest.mark.parametrize(
    ("others", "source", "has_path"),
    [
        ({}, "sales.parquet", True),
        ({}, "x.pq", False),
        ({"sales1.parquet": [7, 8, 9]}, "sales[1].parquet", True),
        ({}, "product=all/s.parquet", False),
        ({"b.parquet": [3, 3, 4]}, "*.parquet", True),
        ({"b.parquet": ["3", "3", "x"]}, "*.parquet", False),
        ({".old.parquet": [7, 8, 9]}, "*.parquet", False),
        ({"store=2/a.parquet": [3, 3, 4]}, "store=*/a.parquet", True),
    ],
)
def test_parquet_is_mined_as_it_is_loaded(con, tmp_path, others, source, has_path):
    write_parquet(tmp_path / source.replace("*", "1"))
    for name, orders in others.items():
        write_parquet(tmp_path / name, orders)
    expected = baskets_of(con, load(con, [tmp_path / source], "t"))
    opened = open_source(con, [tmp_path / source])
    assert expected[:2] == TEA
    assert baskets_of(con, opened) == expected
    assert bool(opened.parquet) == has_path
    if has_path:
        path, item = opened.parquet
        direct = con.execute(f"SELECT * REPLACE ({item} AS product) FROM '{path}' ORDER BY ALL").fetchall()
        assert direct == con.execute("FROM t ORDER BY ALL").fetchall()


def test_parquet_lists(con, tmp_path):
    write_parquet(tmp_path / "a.parquet", [1, 2], [["007", " 7"], ["7"]])
    assert baskets_of(con, load(con, [tmp_path / "a.parquet"], "t")) == [["007", "7"], ["7"]]


def test_any_file_opens_as_a_plain_table(con, save):
    files = save("sku,name,since,with\n007, tea,2024-01-02,\"[a, 'b, c']\"\n8,jam,,[d]\n")
    rows = [("007", "tea", date(2024, 1, 2), ["a", "b, c"]), ("8", "jam", None, ["d"])]
    assert con.execute(f"FROM {open_table(con, files)}").fetchall() == rows
    table = open_table(con, save('{"sku": 1}', "a.jsonl"))
    assert con.execute(f"FROM {table}").fetchall() == [(1,)]
