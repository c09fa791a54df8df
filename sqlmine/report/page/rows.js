"use strict";

// listing.py describes how the rows are packed. A row is known by its position.
const data = JSON.parse(document.getElementById("data").textContent);
const allRows = Array.from({ length: data.size }, (_, row) => row);
const sides = data.columns.filter(column => column.type === "items");

const byId = id => document.getElementById(id);
const columnNamed = name => data.columns.find(column => column.name === name);
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function element(tag, properties, ...children) {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...children);
  return created;
}

function cellContent(column, row) {
  const cell = column.cells[row];
  if (column.type !== "items") return [column.texts[cell] ?? "–"];
  return cell.flatMap(item => [" + ", element("bdi", {}, data.items[item])]).slice(1);
}

// Each row's number as the reader sees it, so that "from 67" keeps the rows shown as 67%.
function shownNumbers(column) {
  const numbers = column.texts.map(text => parseFloat(text.replaceAll(",", "")));
  return column.cells.map(cell => numbers[cell] ?? NaN);
}
