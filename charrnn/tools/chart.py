"""A line chart as HTML and SVG. It needs no script, and its lettering keeps its size on a phone."""

import math
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

Points = Sequence[tuple[float, float]]


class Line(NamedTuple):
    name: str
    points: Points
    style: str  # classes of style.css


class Axis(NamedTuple):
    title: str
    low: float
    high: float
    ticks: dict[float, str]

    def percent(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)


def linear_axis(title: str, low: float, high: float) -> Axis:
    """Widened to round numbers."""
    rough = max(high - low, 0.01) / 6
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    first = math.floor(low / step)
    values = [step * n for n in range(first, max(math.ceil(high / step), first + 1) + 1)]
    return Axis(title, values[0], values[-1], {value: f"{value:g}" for value in values})


def powers_axis(title: str, low: float, high: float) -> Axis:
    """For values that are logarithms to the base 10."""
    top = math.ceil(high)
    bottom = min(math.floor(low), top - 4)
    powers = range(top, bottom - 1, -math.ceil((top - bottom) / 6))
    return Axis(title, bottom, top, {power: f"1e{power}" if power else "1" for power in powers})


def chart(lines: list[Line], x: Axis, y: Axis) -> str:
    grid = []
    for value, label in y.ticks.items():
        height = f"{100 - y.percent(value):.2f}%"
        grid.append(f'<line x2="100%" y1="{height}" y2="{height}"/>')
        grid.append(f'<text class="y" dx="-6" dy="4" y="{height}">{label}</text>')
    for value, label in x.ticks.items():
        grid.append(f'<text x="{x.percent(value)}%" y="100%" dy="16">{label}</text>')
    curves, key = [], []
    for name, points, style in lines:
        corners = " ".join(f"{x.percent(a)},{100 - y.percent(b):.2f}" for a, b in points)
        # Its first point twice, so that a curve of one point is a dot.
        curves.append(f'<polyline class="{style}" points="{corners.split()[0]} {corners}"/>')
        sample = f'<svg class="{style}" width="28" height="8"><path d="M2 4h24"/></svg>'
        key.append(f"<li>{sample} {escape(name)}</li>")
    return (
        f'<figure class="chart"><p class="y-title">{y.title}</p>'
        f'<svg class="frame" role="img" aria-label="{y.title}, against {x.title}">{"".join(grid)}'
        f'<svg viewBox="0 0 100 100" preserveAspectRatio="none">{"".join(curves)}</svg></svg>'
        f'<p class="x-title">{x.title}</p><ul>{"".join(key)}</ul></figure>'
    )
