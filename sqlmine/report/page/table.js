// The table: filtered, sorted, and shown a page at a time.

const PAGE_SIZE = 25;
const table = byId("rows"), form = byId("filters"), headings = [...table.tHead.rows[0].cells];
const bounds = [...form.querySelectorAll("[type=number]")].map(
  input => ({ input, column: columnNamed(input.name), numbers: shownNumbers(columnNamed(input.name)) }));
const view = { sorted: allRows, matching: allRows, conditions: [], start: 0 };

function describeTerm({ term, items }) {
  const names = [...items].map(item => data.items[item]);
  if (names.length > 3) return `one of ${names.length.toLocaleString("en")} items that match “${term}”`;
  return names.join(" or ") || `“${term}”, which is in no ${data.noun}`;
}

function applyFilters() {
  const terms = search(form.querySelector("[name=items]").value);
  const active = bounds.filter(({ input }) => input.value).map(bound => ({ ...bound, least: Number(bound.input.value) }));
  view.matching = view.sorted.filter(row =>
    active.every(({ numbers, least }) => numbers[row] >= least)
    && terms.every(({ items }) => sides.some(side => side.cells[row].some(item => items.has(item)))));
  view.conditions = [
    ...terms.map(describeTerm),
    ...active.map(({ column, least }) => `${column.heading.toLowerCase()} from ${least}`),
  ];
  showPage(0);
}

function tableRow(row) {
  return element("tr", {}, ...data.columns.map(column => {
    const cell = element("td", { className: column.type }, ...cellContent(column, row));
    cell.dataset.heading = column.heading;
    return cell;
  }));
}

function showPage(start) {
  const { matching, conditions } = view, end = Math.min(start + PAGE_SIZE, matching.length);
  view.start = start;
  table.tBodies[0].replaceChildren(...matching.slice(start, end).map(tableRow));
  byId("status").textContent = counted(matching.length, data.noun)
    + (conditions.length ? ` with ${conditions.join(" and ")}.` : ".")
    + (matching.length > PAGE_SIZE ? ` Showing ${(start + 1).toLocaleString("en")} to ${end.toLocaleString("en")}.` : "");
  byId("pages").hidden = matching.length <= PAGE_SIZE;
  byId("previous").disabled = start === 0;
  byId("next").disabled = end === matching.length;
}

const showFirstRow = () => byId("status").scrollIntoView({ block: "nearest" });

function turnPage(direction) {
  showPage(view.start + direction * PAGE_SIZE);
  showFirstRow();
}

function compareLists(one, other) {
  const at = one.findIndex((item, position) => item !== other[position]);
  return at < 0 || at >= other.length ? one.length - other.length : one[at] - other[at];
}

function sortBy(heading, { type, cells }) {
  const before = heading.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : type !== "number";
  const compare = type === "items" ? compareLists : (one, other) => one - other;
  view.sorted = [...allRows].sort((one, other) => compare(cells[one], cells[other]) * (ascending ? 1 : -1));
  headings.forEach(other => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  applyFilters();
  showFirstRow();
}

headings.forEach((heading, at) => heading.addEventListener("click", () => sortBy(heading, data.columns[at])));
byId("previous").addEventListener("click", () => turnPage(-1));
byId("next").addEventListener("click", () => turnPage(1));
form.addEventListener("input", applyFilters);
form.addEventListener("submit", event => event.preventDefault());
// After Back, the browser fills the boxes in again, late and without an input event.
window.addEventListener("pageshow", () => setTimeout(applyFilters));
applyFilters();
