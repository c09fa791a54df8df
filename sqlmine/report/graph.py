"""The strongest rules as a graph. Each group of linked items gets a ring, with its rules inside."""

import cmath
import math
from itertools import accumulate
from textwrap import wrap
from typing import Any

from plotly.graph_objects import Figure, Scatter

from sqlmine.report.charts import INK, figure, label, rule_dots
from sqlmine.report.findings import Rule

_PAGE_WIDTH = 1000  # all lengths are pixels on a page this wide
_LETTER = complex(7.5, 17)
_GAP = complex(16, 32)


def _groups(rules: list[Rule]) -> list[list[str]]:
    """The graph's connected components, largest first."""
    groups: list[list[str]] = []
    for rule in rules:
        linked = [group for group in groups if not set(group).isdisjoint(rule.items)]
        merged = dict.fromkeys(item for items in [*linked, rule.items] for item in items)
        groups = [group for group in groups if group not in linked] + [list(merged)]
    return sorted(groups, key=len, reverse=True)


def _lines(item: str) -> list[str]:
    return wrap(item, 16, max_lines=3, placeholder="…") or [""]


def _radius(group: list[str]) -> int:
    return min(20 * len(group), 80 + 8 * len(group), 340)


def _cell(group: list[str]) -> complex:
    """The width and height of a ring with its labels. A ring of two is an upright line."""
    labels = list(map(_lines, group))
    text_width = _LETTER.real * max(len(line) for lines in labels for line in lines)
    width = text_width if len(group) == 2 else 2 * (_radius(group) + text_width)
    return complex(width, 2 * (_radius(group) + _LETTER.imag * max(map(len, labels)))) + _GAP


def _rings(groups: list[list[str]]) -> tuple[dict[str, complex], dict[str, complex], float]:
    """Each item's place and its direction from its ring's centre, and the height of it all."""
    rows: list[list[list[str]]] = []
    for group in groups:
        if not rows or sum(_cell(other).real for other in [*rows[-1], group]) > _PAGE_WIDTH:
            rows.append([])
        rows[-1].append(group)
    places, directions, top = {}, {}, 0.0
    for row in rows:
        cells = list(map(_cell, row))
        stretch, height = _PAGE_WIDTH / sum(cells).real, max(cell.imag for cell in cells)
        for group, cell, end in zip(row, cells, accumulate(cells), strict=True):
            centre = complex((end - cell / 2).real * stretch, top + height / 2)
            for index, item in enumerate(group):
                directions[item] = cmath.rect(1, math.tau * index / len(group) - math.pi / 2)
                places[item] = centre + _radius(group) * directions[item]
        top += height
    return places, directions, top


def _text_position(direction: complex) -> str:
    if abs(direction.real) < 0.1:
        return "top center" if direction.imag < 0 else "bottom center"
    return "middle right" if direction.real > 0 else "middle left"


def _arrow(start: complex, end: complex, head: bool) -> dict[str, Any]:
    ends = {"ax": start.real, "ay": start.imag, "x": end.real, "y": end.imag, "axref": "x", "ayref": "y"}
    look = {"arrowhead": 2 * head, "arrowwidth": 1.3, "arrowcolor": "#8b99a3", "standoff": 7, "startstandoff": 7}
    return {"text": "", **ends, **look}


def rule_graph(rules: list[Rule]) -> Figure:
    places, directions, height = _rings(_groups(rules))
    dots = [sum(places[item] for item in rule.items) / len(rule.items) for rule in rules]
    arrows = []
    for rule, dot in zip(rules, dots, strict=True):
        arrows += [_arrow(places[item], dot, head=False) for item in rule.antecedent]
        arrows += [_arrow(dot, places[item], head=True) for item in rule.consequent]
    items = Scatter(
        x=[place.real for place in places.values()],
        y=[place.imag for place in places.values()],
        mode="markers+text",
        text=["<br>".join(map(label, _lines(item))) for item in places],
        textposition=[_text_position(direction) for direction in directions.values()],
        hovertext=[label(item) for item in places],
        hoverinfo="text",
        cliponaxis=False,
        marker={"size": 9, "symbol": "square", "color": INK},
    )
    return figure(
        items,
        rule_dots(rules, [dot.real for dot in dots], [dot.imag for dot in dots], size=14),
        height=max(round(height), 260),
        annotations=arrows,
        xaxis={"visible": False, "range": [0, _PAGE_WIDTH]},
        yaxis={"visible": False, "range": [height, 0]},
    )
