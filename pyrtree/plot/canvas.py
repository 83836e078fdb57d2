"""What the plots share: axes of a fitting size, colours, and users' names as plain text."""

import io
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pyrtree.formula.classifier import fitted_model

ROW_HEIGHT = 0.22  # inches, for a line of a list
# Okabe and Ito's colours, which readers with colour blindness can tell apart; then matplotlib's.
_COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442"]
_COLOURS += ["#8c564b", "#9467bd", "#7f7f7f", "#bcbd22", "#17becf"]


class NothingToPlotError(TypeError, ValueError):
    """This model has no such plot."""


def model_for(plot: str, model: Any, kinds: Any, what: str) -> Any:
    if not isinstance(model := fitted_model(model), kinds):
        raise NothingToPlotError(f"plot.{plot} takes {what}, and {type(model).__name__} is none.")
    return model


def axes(ax: Axes | None, width: float = 6.4, height: float = 4.2) -> Axes:
    ax = ax or plt.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def short(name: Any, most: int = 40) -> str:
    """On one line. A long name loses its middle, since names often differ only at their ends."""
    text = " ".join(str(name).split())
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"


def name_rows(ax: Axes, names: Sequence[Any]) -> None:
    """From the top down."""
    ax.set_yticks(range(len(names)), [short(name) for name in names], parse_math=False, size=9)
    ax.set_ylim(len(names) - 0.4, -0.6)


def legend(ax: Axes, handles: Sequence[Artist], names: Iterable[Any], **options: Any) -> None:
    """Beside the axes, where it hides nothing."""
    options = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False, **options}
    # The names are set afterwards: matplotlib would drop one that starts with an underscore.
    texts = ax.legend(handles, ["-"] * len(handles), fontsize=9, **options).get_texts()
    for text, name in zip(texts, names, strict=True):
        text.set(text=short(name), parse_math=False)


def whole_numbers(ax: Axes) -> None:
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def draw_off_screen() -> None:
    plt.switch_backend("agg")


def as_png(figure: Figure) -> bytes:
    """Closes the figure."""
    figure.savefig(image := io.BytesIO(), dpi=130)
    plt.close(figure)
    return image.getvalue()
