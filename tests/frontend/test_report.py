import html
import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from frontend_support import refused, rules_of, run, run_json, save_baskets, subset_counts

HOSTILE = [
    "</script><script>document.title = 'owned'</script>",
    "<img src=x onerror=\"document.title = 'owned'\">",
    "<a href='x'>link</a>",
]
BASKETS = [HOSTILE] * 4 + [["tea", "milk"]] * 6 + [["tea"], ["milk"], [HOSTILE[0]], [None]]

# Uses the page as a reader would, and leaves what it saw in the document.
READER = """<script>
const texts = selector => [...document.querySelectorAll(selector)].map(node => node.textContent);
const column = n => texts(`#rules tbody tr:not([hidden]) td:nth-child(${n})`);
const enter = (name, text) => {
  const input = document.querySelector(`[name=${name}]`);
  input.value = text;
  input.dispatchEvent(new Event("input", {bubbles: true}));
};
window.addEventListener("load", () => {
  const seen = {
    title: document.title, profile: texts("#profile dd"), items: texts("#items .ytick"), antecedents: column(1),
    graph: texts("#graph .textpoint"), dots: texts("#scatter .point").length,
    injected: texts("img, .js-plotly-plot a").length, requests: performance.getEntriesByType("resource").length,
  };
  for (const order of ["descending", "ascending"]) {
    document.querySelector("#rules th:nth-child(6) button").click();
    seen[order] = column(6).map(Number);
  }
  enter("words", "TEA");
  seen.tea = column(2).sort();
  enter("words", "");
  enter("confidence", 90);
  seen.confident = column(5);
  enter("lift", 3);
  seen.lifted = column(6);
  document.body.innerHTML = "<pre id=seen></pre>";
  document.getElementById("seen").textContent = JSON.stringify(seen);
});
</script>"""


def write_report(folder, baskets, *options):
    db, page = save_baskets(folder / "d.duckdb", baskets), folder / "report.html"
    run("report", "t", "--db", db, "--output", page, *options)
    return page


@pytest.mark.skipif(not shutil.which("chromium"), reason="no chromium on PATH")
def test_in_a_browser(tmp_path):
    page = write_report(tmp_path, BASKETS, "--min-count", 2, "--title", HOSTILE[1], "--excluding", HOSTILE[0] + "!")
    page.write_text(page.read_text("utf-8") + READER, "utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(html.unescape(re.search('<pre id="seen">(.*?)</pre>', dom)[1]))

    counts = subset_counts([set(basket) - {None} for basket in BASKETS], 3)
    rules = rules_of(counts, 2)
    lifts = sorted(
        round(confidence * len(BASKETS) / counts[right,], 2) for (_, right), (_, confidence) in rules.items()
    )
    assert seen["title"] == f"What goes together in {HOSTILE[1]}"
    assert seen["injected"] == seen["requests"] == 0
    assert seen["profile"] == ["14", "5", "1.9", str(len(rules))]
    assert seen["items"][:4] == ["milk", "tea", HOSTILE[0][:27] + "…", HOSTILE[2]]
    assert {"tea", "milk", "<ahref='x'>link</a>"} < {text.replace(" ", "") for text in seen["graph"]}
    assert seen["dots"] == len(rules)
    assert sorted(seen["antecedents"]) == sorted(" + ".join(left) for left, _ in rules)
    assert seen["ascending"] == seen["descending"][::-1] == lifts
    assert seen["tea"] == ["milk", "tea"]
    assert seen["confident"] == ["100%"] * 7
    assert seen["lifted"] == ["3.50"] * 4


def test_the_sql_on_the_page_runs(tmp_path):
    page = write_report(tmp_path, BASKETS).read_text("utf-8").split("<script>")[0]
    profile, *parts, mining = map(html.unescape, re.findall("<pre.*?>(.*?)</pre>", page, re.DOTALL))
    assert "top := 1000" in mining
    assert len(parts) == 4
    db = ["--db", tmp_path / "d.duckdb"]
    assert run_json("sql", mining + profile, *db)[0]["baskets"] == len(BASKETS)
    assert run("sql", mining + "".join(parts), *db).stdout.count("above_chance") == 3


def test_the_page_does_not_grow_with_the_rules(tmp_path):
    page = write_report(tmp_path, [list(range(14)), [99]], "--min-count", 1).read_text("utf-8")
    assert f"Of {14 * 2**13 - 14:,} rules" in page
    assert 1000 <= page.count("<tr><td>") <= 2000
    assert len(page) < 10_000_000


@pytest.mark.parametrize("baskets", [[["a"], ["b"]], [[None]]])
def test_nothing_found(tmp_path, baskets):
    assert "No items go together" in write_report(tmp_path, baskets, "--min-count", 1).read_text("utf-8")


def test_from_a_file(tmp_path):
    source, page = tmp_path / "till.csv", tmp_path / "report.html"
    source.write_text("tea,milk\ntea,milk\nbread\n")
    run("report", source, "--layout", "baskets", "--output", page)
    assert "<h3><bdi>milk</bdi> → <bdi>tea</bdi></h3>" in page.read_text("utf-8")
    assert ".html" in refused("report", source, "--output", source)


def test_without_the_extra(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "sqlmine.report", raising=False)
    monkeypatch.setitem(sys.modules, "jinja2", None)
    assert '".[report]"' in refused("report", "t", "--output", tmp_path / "report.html")
