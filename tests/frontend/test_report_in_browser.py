"""The report as a reader uses it, in Chromium and in Firefox."""

import io
import json
import os
import random
from itertools import product

import pytest
from browser import PROGRAMS, program_of, started
from frontend_support import SAVED_FINDINGS, plain_sql, rules_of, run, save_baskets, subset_counts
from pypdf import PdfReader

pytestmark = pytest.mark.xdist_group("browser")

WIDTHS = [390, 768, 1280]
GROCERIES = ["ham", "hamburger meat", "yogurt", "curd", "curd cheese", "whole milk", "UHT-milk", "tea, green", "tea"]
LONG_NAMES = [
    *(f"SET OF {number} VINTAGE CHRISTMAS PAPER CHAIN KITS WITH WOODEN HANGING DECORATIONS" for number in range(4)),
    "W" * 70,
    "東京の抹茶と和菓子の詰め合わせ、大きな箱入り、季節限定の贈り物セット",
    "علبة شاي أخضر بالنعناع",
]
HOSTILE = [
    "</script><script>document.title = 'owned'</script>",
    "<img src=x onerror=\"document.title = 'owned'\">",
    "<!--<script> <a href='x'>link</a>",
]

# Every line of visible text that leaves the window or its own box, is cut short, or lies on another.
MISPLACED_TEXT = """(root => {
  const lines = [], faults = [], walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode, range = new Range(), owner = node.parentElement;
    if (!node.data.trim() || !owner.checkVisibility()) continue;
    range.selectNode(node);
    const frame = owner.closest("#tooltip, td, .label, .value, article, section, body").getBoundingClientRect();
    for (const box of range.getClientRects()) {
      if (box.left < Math.max(frame.left, 0) - 1 || box.right > Math.min(frame.right, innerWidth) + 1
          || box.bottom > frame.bottom + 2 || node.data.includes("…")) faults.push(`cut: ${node.data}`);
      lines.push([node, box]);
    }
  }
  for (const [at, [node, a]] of lines.entries()) for (const [other, b] of lines.slice(0, at)) {
    const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
    const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
    if (node !== other && across > 1 && down > 3) faults.push(`overlap: ${node.data} | ${other.data}`);
  }
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
  return faults;
})"""


def random_baskets(items):
    generator = random.Random(1)
    return [sorted(generator.sample(items, generator.choice([1, 1, 2, 5]))) for _ in range(150)]


BASKETS = random_baskets(GROCERIES)
RULES = rules_of(subset_counts(BASKETS, 5), 2)


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request, tmp_path_factory):
    if not program_of(request.param):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{PROGRAMS[request.param][0]} is not on PATH")
    with started(request.param, tmp_path_factory.mktemp(request.param)) as browser:
        yield browser


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    sources = {"groceries": BASKETS, "long": random_baskets(LONG_NAMES), "hostile": [HOSTILE] * 4 + BASKETS}
    for name, baskets in sources.items():
        db = save_baskets(folder / f"{name}.duckdb", baskets)
        run("report", "t", "--db", db, "--min-count", 2, "--title", baskets[0][0], "--output", folder / f"{name}.html")
    db = folder / "long.duckdb"
    findings = (
        f"SELECT * REPLACE ($1[range % 7 + 1:] AS itemset, $1[:2] AS antecedent) FROM ({SAVED_FINDINGS}), range(15)"
    )
    plain_sql(db, f"CREATE TABLE findings AS {findings}", [LONG_NAMES])
    run("report", "findings", "--db", db, "--output", folder / "findings.html")
    return lambda name: folder / f"{name}.html"


def column(browser, number):
    return browser.texts(f"#rows td:nth-child({number})")


def found(browser):
    return int(browser.texts("#status")[0].split()[0].replace(",", ""))


def test_items_are_found_by_their_names(browser, pages):
    browser.open(pages("groceries"))
    assert found(browser) == len(RULES) > 300
    for typed, wanted in {
        "HAM": [{"ham"}],
        "hamb": [{"hamburger meat"}],
        "yogurt, curd": [{"yogurt"}, {"curd"}],
        "curd cheese + ham,": [{"curd cheese"}, {"ham"}],
        "yogurt ham": [{"yogurt"}, {"ham"}],
        "milk": [{"whole milk", "UHT-milk"}],
        "tea, green, ham": [{"tea, green"}, {"ham"}],
        "caviar": [set()],
    }.items():
        browser.type("[name=items]", typed)
        assert found(browser) == sum(all(any_of & {*left, right} for any_of in wanted) for left, right in RULES), typed
    assert "which is in no rule" in browser.texts("#status")[0]


def test_a_bound_keeps_the_rows_that_show_it(browser, pages):
    browser.open(pages("groceries"))
    browser.type("[name=confidence]", "67")
    confidences = [confidence for _, confidence in RULES.values()]
    assert 2 / 3 in confidences
    assert found(browser) == sum(confidence >= 0.665 for confidence in confidences)


def test_sorting_shows_the_top_rows_from_any_page(browser, pages):
    browser.open(pages("groceries"))
    counts = sorted(count for count, _ in RULES.values())
    browser.click("#rows th:nth-child(3)")
    browser.click("#next")
    assert column(browser, 3) == list(map(str, counts[::-1][25:50]))
    browser.click("#rows th:nth-child(3)")
    assert column(browser, 3) == list(map(str, counts[:25]))
    first_row = "document.querySelector('#rows td').getBoundingClientRect().top"
    browser.evaluate(f"scrollBy(0, {first_row} + 300)")
    browser.evaluate("document.querySelector('#rows th:nth-child(2)').click()")
    assert set(column(browser, 2)) == {"curd"}
    assert 0 < browser.evaluate(first_row) < 800


def test_boxes_and_rows_agree_after_back(browser, pages):
    browser.open(pages("groceries"))
    browser.type("[name=items]", "ham")
    before = found(browser)
    browser.open(pages("findings"))
    browser.back()
    assert browser.evaluate("document.querySelector('[name=items]').value") == "ham"
    assert found(browser) == before < len(RULES)


@pytest.mark.parametrize(("page", "width"), list(product(["long", "findings"], WIDTHS)))
def test_labels_are_whole_and_apart(browser, pages, page, width):
    browser.open(pages(page), width)
    assert browser.evaluate("innerWidth") == width
    assert set(browser.texts(".label bdi, bdi.label")) == set(LONG_NAMES)
    assert browser.evaluate(f"{MISPLACED_TEXT}(document.body)") == []
    # The measure itself: it must notice labels that do not wrap.
    browser.evaluate("document.querySelectorAll('.label').forEach(label => label.style.whiteSpace = 'nowrap')")
    assert browser.evaluate(f"{MISPLACED_TEXT}(document.body)") != []


@pytest.mark.parametrize("width", WIDTHS)
def test_tooltips_are_whole_and_nothing_traps_scrolling(browser, pages, width):
    browser.open(pages("long"), width)
    extremes = browser.evaluate(
        "[d => d.x, d => -d.x, d => d.y, d => -d.y, d => sides[0].cells[d.row].length]"
        ".map(key => dots.reduce((best, dot) => key(dot) > key(best) ? dot : best))"
    )
    for dot in extremes:
        browser.point_at("#plot", dot["x"], 1 - dot["y"])
        box = browser.evaluate("tooltip.getBoundingClientRect()")
        assert 0 <= box["left"] < box["right"] <= width and 0 <= box["top"] < box["bottom"] <= 800
        assert set() < set(browser.texts("#tooltip bdi")) <= set(LONG_NAMES)
        assert browser.evaluate(f"{MISPLACED_TEXT}(tooltip)") == []
    traps = "style => style.touchAction !== 'auto' || /auto|scroll/.test(style.overflow)"
    assert not browser.evaluate(f"[...document.querySelectorAll('body *')].map(e => getComputedStyle(e)).some({traps})")


def test_item_names_stay_text(browser, pages):
    browser.open(pages("hostile"))
    browser.type("[name=items]", "owned")
    assert browser.evaluate("document.title") == f"What goes together in {HOSTILE[0]}"
    assert set(browser.texts("#rows bdi")) == set(HOSTILE) < set(browser.texts("#strongest bdi"))
    assert browser.texts("img, a") == []
    assert browser.evaluate("performance.getEntriesByType('resource').length") == 0


def test_it_prints_on_a_few_pages(browser, pages):
    browser.open(pages("groceries"))
    printed = [page.extract_text() for page in PdfReader(io.BytesIO(browser.print())).pages]
    assert 2 <= len(printed) <= 4
    assert "Main" in printed[0]


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    db = save_baskets(folder / "shop.duckdb", BASKETS)
    rules = "FROM association_rules(t, basket, item, min_count := 2)"
    for name, query in {"it's.parquet": "FROM t", "long.csv": "FROM t", "rules.csv": rules}.items():
        run("sql", query, "--db", db, "--output", folder / name)
    (folder / "ragged till.csv").write_text("".join(";".join(basket) + "\n" for basket in BASKETS), "cp1252")
    return folder


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("t", "--db shop.duckdb --min-count 2"),
        ("it's.parquet", "--basket basket --item item --min-count 2"),
        ("long.csv", "--min-count 2"),
        ("ragged till.csv", "--layout baskets --delimiter ; --no-header --min-count 2"),
        ("rules.csv", ""),
    ],
)
def test_each_sql_box_gives_the_figures_shown(browser, sources, monkeypatch, source, options):
    monkeypatch.chdir(sources)
    run("report", source if source == "t" else sources / source, *options.split(), "--output", "page.html")
    browser.open(sources / "page.html")

    def rows_of(section):
        ((command,), box) = browser.texts(f"{section} code"), f"document.querySelector('{section} pre')"
        browser.click(f"{section} .sql summary")
        copied = browser.evaluate(f"(getSelection().selectAllChildren({box}), getSelection().toString())")
        return json.loads(run(*command.split()[1:], "--format", "json", stdin=copied).stdout)

    def written(rules):
        return [f"{' + '.join(rule['antecedent'])} → {rule['consequent'][0]}" for rule in rules]

    assert written(rows_of("#headlines")) == browser.texts("h3")
    assert sorted(written(rows_of("#strongest"))) == sorted(browser.texts("#strongest .label"))
    listed = rows_of("#listing")
    assert {(tuple(rule["antecedent"]), rule["consequent"][0]): rule["count"] for rule in listed} == {
        rule: count for rule, (count, _) in RULES.items()
    }
    assert [" + ".join(rule["antecedent"]) for rule in listed[:25]] == column(browser, 1)
    assert [rule["lift"] for rule in listed[:25]] == pytest.approx(list(map(float, column(browser, 6))), abs=0.0051)
    assert rows_of("#scatter") == listed
    if options:
        assert list(map(str, rows_of("header")[0].values())) == browser.texts("#profile dd")
        assert [row["item"] for row in rows_of("#common")] == browser.texts("#common .label")
    assert browser.evaluate("document.querySelectorAll('.sql:not([open])').length") == 0
