"use strict";

for (const [id, figure] of Object.entries(JSON.parse(document.getElementById("figures").textContent))) {
  if (document.getElementById(id)) {
    Plotly.newPlot(id, figure.data, figure.layout, { displayModeBar: false, responsive: true });
  }
}

const CONFIDENCE = 4, LIFT = 5;

function value(row, column) {
  const cell = row.cells[column];
  return "value" in cell.dataset ? Number(cell.dataset.value) : cell.textContent.toLowerCase();
}

function makeSortable(table) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const keyed = [...table.tBodies[0].rows].map(row => [value(row, column), row]);
    const ascending = heading.ariaSort ? heading.ariaSort === "descending" : typeof keyed[0][0] === "string";
    keyed.sort(([a], [b]) => ((a > b) - (a < b)) * (ascending ? 1 : -1));
    table.tBodies[0].replaceChildren(...keyed.map(([, row]) => row));
    headings.forEach(other => other.removeAttribute("aria-sort"));
    heading.ariaSort = ascending ? "ascending" : "descending";
  }));
}

function applyFilters(table, { words, confidence, lift, shown }) {
  const wanted = words.value.toLowerCase().split(/\s+/);
  const rows = [...table.tBodies[0].rows];
  for (const row of rows) {
    const items = `${value(row, 0)} ${value(row, 1)}`;
    row.hidden = !wanted.every(word => items.includes(word))
      || value(row, CONFIDENCE) < confidence.value / 100
      || value(row, LIFT) < Number(lift.value);
  }
  shown.value = `${rows.filter(row => !row.hidden).length.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
}

const table = document.getElementById("rules"), filters = document.getElementById("filters");
if (table) {
  makeSortable(table);
  applyFilters(table, filters.elements);
  filters.addEventListener("input", () => applyFilters(table, filters.elements));
}
