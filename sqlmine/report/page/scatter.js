// Every rule as a dot. Places are fractions of the plot, from its bottom left corner.

const LIFT_COLOURS = ["#f0c463", "#e9a24b", "#df7e3b", "#cb523a", "#9c2f42", "#5f1a4a"];
const DOT_RADIUS = 3.5, REACH = 20;  // pixels
const plot = byId("plot"), canvas = plot.querySelector("canvas"), tooltip = byId("tooltip"), ring = byId("ring");
const [countColumn, confidenceColumn, liftColumn] = ["count", "confidence", "lift"].map(columnNamed);

// Counts and lifts are far from even: a few rules have many times what the others have.
function logScale(numbers) {
  const low = numbers.reduce((a, b) => Math.min(a, b)), high = numbers.reduce((a, b) => Math.max(a, b));
  return { low, high, place: number => high > low ? Math.log(number / low) / Math.log(high / low) : 0.5 };
}

// Round numbers that stand well apart, or failing those the two ends.
function ticksOf({ low, high, place }) {
  const round = Array.from({ length: 10 }, (_, power) => [1, 2, 5].map(digit => digit * 10 ** power)).flat();
  const apart = [];
  for (const number of round.filter(number => low <= number && number <= high)) {
    if (!apart.length || place(number) - place(apart.at(-1)) > 0.2) apart.push(number);
  }
  return apart.length > 1 ? apart : [...new Set([low, high])];
}

function addTick(axis, edge, place, text) {
  const tick = element("span", { className: `tick ${axis}` }, element("span", {}, text));
  tick.style[edge] = `${100 * place}%`;
  plot.prepend(tick);
}

function makeDots() {
  const counts = shownNumbers(countColumn), lifts = shownNumbers(liftColumn);
  const rows = allRows.filter(row => counts[row] > 0 && lifts[row] > 0 && confidenceColumn.cells[row] >= 0);
  if (!rows.length) return [];
  rows.sort((one, other) => lifts[one] - lifts[other]);  // the highest lift is drawn last, on top
  const across = logScale(rows.map(row => counts[row])), shade = logScale(rows.map(row => lifts[row]));
  const x = count => 0.06 + 0.88 * across.place(count), y = share => 0.03 + 0.94 * share;

  for (const count of ticksOf(across)) addTick("x", "left", x(count), count.toLocaleString("en"));
  for (const percent of [0, 25, 50, 75, 100]) addTick("y", "bottom", y(percent / 100), `${percent}%`);
  const [least, gradient, most] = byId("colours").children;
  [least.textContent, most.textContent] = [shade.low, shade.high].map(lift => lift.toLocaleString("en"));
  gradient.style.background = `linear-gradient(to right, ${LIFT_COLOURS})`;

  return rows.map(row => ({
    row,
    x: x(counts[row]),
    y: y(confidenceColumn.values[confidenceColumn.cells[row]]),
    colour: LIFT_COLOURS[Math.round(shade.place(lifts[row]) * (LIFT_COLOURS.length - 1))],
  }));
}

const dots = makeDots();

function drawDots() {
  const scale = Math.max(2, devicePixelRatio), pen = canvas.getContext("2d");
  const width = canvas.width = plot.clientWidth * scale, height = canvas.height = plot.clientHeight * scale;
  pen.globalAlpha = 0.8;
  for (const { x, y, colour } of dots) {
    pen.fillStyle = colour;
    pen.beginPath();
    pen.arc(x * width, (1 - y) * height, DOT_RADIUS * scale, 0, 2 * Math.PI);
    pen.fill();
  }
}

function describeDot(dot) {
  const text = column => cellContent(column, dot.row), [left, right] = sides.map(text);
  const beneath = dots.filter(other => other.x === dot.x && other.y === dot.y).length - 1;
  tooltip.replaceChildren(
    element("b", {}, ...left, " → ", ...right),
    element("div", {}, `${text(countColumn)} baskets, confidence ${text(confidenceColumn)}, lift ${text(liftColumn)}`),
    beneath ? `${counted(beneath, "other rule")} at this spot: see the table.` : "",
  );
}

function pointAt(event) {
  const box = plot.getBoundingClientRect();
  const distance = ({ x, y }) =>
    Math.hypot(box.left + x * box.width - event.clientX, box.bottom - y * box.height - event.clientY);
  const nearest = dots.reduce((best, dot) => distance(dot) <= distance(best) ? dot : best, dots[0]);
  tooltip.hidden = ring.hidden = !nearest || distance(nearest) > REACH;
  if (tooltip.hidden) return;
  describeDot(nearest);
  const x = nearest.x * box.width, y = (1 - nearest.y) * box.height;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const within = (value, low, high) => Math.max(low, Math.min(value, high));
  const beside = box.top + y > innerHeight / 2 ? y - 12 - height : y + 12;
  Object.assign(ring.style, { left: `${x}px`, top: `${y}px` });
  Object.assign(tooltip.style, {
    left: `${within(x - width / 2, 0, box.width - width)}px`,
    top: `${within(beside, -box.top, innerHeight - box.top - height)}px`,
  });
}

new ResizeObserver(drawDots).observe(plot);
plot.addEventListener("pointermove", pointAt);
plot.addEventListener("pointerdown", pointAt);
// A finger leaves as soon as it is lifted, which is when it can read.
plot.addEventListener("pointerleave", event => {
  if (event.pointerType !== "touch") tooltip.hidden = ring.hidden = true;
});
