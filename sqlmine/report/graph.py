"""The strongest rules as a graph. Each group of linked items gets a ring, with its rules inside."""

import cmath
import math
from typing import Any

from plotly.graph_objects import Figure, Scatter

from sqlmine.report.charts import INK, figure, label, rule_dots
from sqlmine.report.findings import Rule

_PAGE_WIDTH = 1000  # all lengths are pixels on a page this wide
_ROOM_FOR_LABELS = complex(160, 64)


def _groups(rules: list[Rule]) -> list[list[str]]:
    """The graph's connected components, largest first."""
    groups: list[list[str]] = []
    for rule in rules:
        linked = [group for group in groups if not set(group).isdisjoint(rule.items)]
        merged = dict.fromkeys(item for items in [*linked, rule.items] for item in items)
        groups = [group for group in groups if group not in linked] + [list(merged)]
    return sorted(groups, key=len, reverse=True)


def _rings(groups: list[list[str]]) -> tuple[dict[str, complex], dict[str, complex], float]:
    """Each item's place and its direction from its ring's centre, and the height of it all."""
    places, directions = {}, {}
    left = top = bottom = 0.0
    for group in groups:
        radius = min(22 * len(group), 100 + 8 * len(group), 380)
        cell = complex(2 * radius if len(group) > 2 else 0, 2 * radius) + _ROOM_FOR_LABELS
        if left + cell.real > _PAGE_WIDTH:
            left, top = 0, bottom
        if left == 0:
            bottom = top + cell.imag
        centre = complex(left + cell.real / 2, (top + bottom) / 2)
        for index, item in enumerate(group):
            directions[item] = cmath.rect(1, math.tau * index / len(group) - math.pi / 2)
            places[item] = centre + radius * directions[item]
        left += cell.real
    return places, directions, bottom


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
        text=[label(item, 22) for item in places],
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
