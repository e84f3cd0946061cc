"""The page of `charrnn compare --plot`: a chart for each group of runs that validate alike."""

from collections import defaultdict
from html import escape
from pathlib import Path
from typing import Any

from charrnn.tools import page
from charrnn.tools.chart import Line, chart, linear_axis
from charrnn.training.run.progress import Progress

_COLOURS, _DASHES = 6, ["", "dashed", "dotted"]
_TALLEST = 0.5  # nats above the worst result. A run's first losses would flatten all the rest


def write_page(rows: list[dict[str, Any]], histories: list[list[Progress]], out: Path) -> Path:
    groups = defaultdict(list)
    for row, history in zip(rows, histories, strict=True):
        points = [(line.seconds, line.val_loss) for line in history if line.val_loss is not None]
        if row["val_loss"] is not None:
            groups[row["group"]].append((row, points or [(row["seconds"], row["val_loss"])]))
    sections = "".join(map(_section, groups.values())) or "<p>None of the runs was validated.</p>"
    return page.save(out, page.fill("curves.html", charts=sections))


def _section(runs: list[tuple[dict[str, Any], list[tuple[float, float]]]]) -> str:
    lines = []
    for index, (row, points) in enumerate(runs):
        style = f"colour-{index % _COLOURS} {_DASHES[index // _COLOURS % len(_DASHES)]}"
        model = f"{row['cell']}, {row['hidden_size']} units"
        name = f"{_without_place(row['run'])}: {row['val_loss']:.3f} ({model})"
        lines.append(Line(name, points, style))
    longest = max(seconds for line in lines for seconds, _ in line.points)
    x = linear_axis("seconds of training", 0, longest)
    baselines = sorted({row["baseline_loss"] for row, _ in runs} - {None})
    for loss in baselines:
        lines.append(Line(f"counting n-grams: {loss:.3f}", [(0, loss), (x.high, loss)], "dotted"))
    losses = [loss for line in lines for _, loss in line.points]
    highest = min(max(losses), max(runs[-1][0]["val_loss"], *baselines, 0) + _TALLEST)
    y = linear_axis("validation loss, in nats per character", min(losses), highest)
    title = escape(runs[0][0]["validates_on"])
    return f'<section class="card"><h2>Validated on {title}</h2>{chart(lines, x, y)}</section>'


def _without_place(run: str) -> str:
    """A page is for sending on, so it does not say where on this machine the run lies."""
    return Path(run).name if Path(run).is_absolute() else run
