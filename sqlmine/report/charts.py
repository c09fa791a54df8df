"""The report's charts, and the look that they share with its graph."""

from html import escape
from typing import Any

from plotly.graph_objects import Bar, Figure, Scatter

from sqlmine.report.findings import Item, Rule

INK = "#1c2b36"
_BAR = "#2f6f8f"
_GRID = "#e6eaed"
_LIFT_COLOURS = ["#f3cf7a", "#e58a3c", "#c2403a", "#5f1a4a"]


def label(text: str, width: int = 60) -> str:
    """Plotly reads tags and links in its labels, so an item's name is escaped."""
    return escape(text if len(text) <= width else text[: width - 1] + "…", quote=False)


def figure(*traces: Any, height: int, **layout: Any) -> Figure:
    return (
        Figure(traces)
        .update_layout(
            template="none",
            height=height,
            showlegend=False,
            font={"family": "system-ui, sans-serif", "size": 13, "color": INK},
            margin={"l": 10, "r": 10, "t": 10, "b": 10},
            hoverlabel={"bgcolor": "white", "align": "left"},
            xaxis={"automargin": True, "gridcolor": _GRID, "zeroline": False},
            yaxis={"automargin": True, "gridcolor": _GRID, "zeroline": False},
        )
        .update_layout(layout)
    )


def _description(rule: Rule) -> str:
    sides = (" + ".join(map(label, side)) for side in (rule.antecedent, rule.consequent))
    return (
        f"<b>{' → '.join(sides)}</b><br>"
        f"{rule.baskets:,} baskets, confidence {rule.confidence:.0%}, lift {rule.lift:,.1f}"
    )


def rule_dots(rules: list[Rule], x: list[float], y: list[float], size: int) -> Scatter:
    return Scatter(
        x=x,
        y=y,
        mode="markers",
        hovertext=[_description(rule) for rule in rules],
        hoverinfo="text",
        marker={
            "size": size,
            "color": [rule.lift for rule in rules],
            "colorscale": _LIFT_COLOURS,
            "colorbar": {"title": "Lift", "thickness": 10, "outlinewidth": 0, "lenmode": "pixels", "len": 220},
            "line": {"width": 0.5, "color": "white"},
        },
    )


def item_frequencies(items: list[Item]) -> Figure:
    # Bars stand at ranks, not at names: two names may be shortened to the same label.
    ranks = list(range(len(items)))
    bars = Bar(
        x=[item.support for item in items],
        y=ranks,
        orientation="h",
        marker_color=_BAR,
        hovertext=[f"<b>{label(item.name)}</b><br>{item.baskets:,} baskets, {item.support:.1%}" for item in items],
        hoverinfo="text",
    )
    names = [label(item.name, 28) for item in items]
    return figure(
        bars,
        height=440,
        xaxis={"title": "Share of baskets", "tickformat": "~%"},
        yaxis={
            "autorange": "reversed",
            "tickvals": ranks,
            "ticktext": names,
            "ticklabelstandoff": 6,
            "showgrid": False,
        },
    )


def support_against_confidence(rules: list[Rule]) -> Figure:
    rules = sorted(rules, key=lambda rule: rule.lift)  # the highest lift is drawn last, on top
    return figure(
        rule_dots(rules, [rule.support for rule in rules], [rule.confidence for rule in rules], size=8),
        height=440,
        xaxis={"title": "Support", "tickformat": "~%"},
        yaxis={"title": "Confidence", "tickformat": "~%"},
    )
