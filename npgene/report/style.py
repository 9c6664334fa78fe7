"""What the plots have in common."""

import math
import textwrap
from typing import Any
from unicodedata import east_asian_width

from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Blue and vermilion stay apart in every common kind of colour blindness.
COLOURS = ("#0072B2", "#D55E00")
MORE_COLOURS = (*COLOURS, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
INK, GREY = "#333333", "#999999"
STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": INK,
    "legend.frameon": False,
    "text.parse_math": False,  # a $ in a name is text
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "npgene",
}


def panels(count: int, across: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    """A figure of `count` axes, each about this size in inches."""
    columns = min(count, across)
    rows = math.ceil(count / columns)
    figure = Figure((max(columns * width, 5.5), rows * height + 0.6), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, i + 1) for i in range(count)]


def short(name: object, width: int, lines: int = 2) -> str:
    """A name wrapped at spaces and underscores. If too long it loses its middle, not its end."""
    text = " ".join(str(name).split())
    # East Asian wide characters take two columns, so fewer of them fit.
    columns = sum(2 if east_asian_width(c) in "WF" else 1 for c in text)
    width = int(width * len(text) / max(columns, 1)) or width
    most = (width - 4) * lines if lines > 1 else width
    if len(text) > most:
        text = f"{text[: most * 2 // 3]}…{text[-(most // 3) + 1 :]}"
    if len(text) <= width:
        return text
    # A tab after each underscore lets the line break there; it becomes a space, which is removed.
    return textwrap.fill(text.replace("_", "_\t"), width + 3, expand_tabs=False).replace("_ ", "_")
