"""The house style: colours that survive colour blindness, and files that print well."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

import matplotlib as mpl
from cycler import cycler
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import imread

# Okabe and Ito's palette, without the yellow, which is faint on white.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
MARKERS = ["o", "s", "^", "D", "v", "P", "X"]
GREY = "#6B6B6B"
SEQUENTIAL = "viridis"
DIVERGING = "RdBu_r"
_DOTS_AN_INCH = 130


def house_style() -> AbstractContextManager[None]:
    return mpl.rc_context(
        {
            "axes.prop_cycle": cycler(color=COLOURS),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlesize": "medium",
            "figure.constrained_layout.use": True,
            "figure.titlesize": "medium",
            "font.size": 9,
            "image.cmap": SEQUENTIAL,
            "legend.frameon": False,
            "lines.markersize": 4,
            "pdf.fonttype": 42,
            # A level such as "$HOME/$USER" is text, not mathematics.
            "text.parse_math": False,
        }
    )


def drawn(draw: Callable[[], Figure], *, synthetic: bool) -> Figure:
    """The figure in the house style, marked if it shows simulated data."""
    with house_style():
        figure = draw()
        if synthetic:
            mark = {"ha": "right", "va": "bottom", "color": COLOURS[1], "weight": 700}
            figure.text(1, 1, "synthetic data", mark)
    return figure


def save(figure: Figure, stem: Path) -> None:
    """Write `STEM.png` and `STEM.pdf`."""
    # Left to itself, each `savefig` would go through the whole figure once more to measure it.
    with house_style(), mpl.rc_context({"figure.constrained_layout.use": False}):
        figure.set_dpi(_DOTS_AN_INCH)
        FigureCanvasAgg(figure).get_renderer()  # type: ignore[no-untyped-call]
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)
        box = figure.get_tightbbox().padded(mpl.rcParams["savefig.pad_inches"])
        figure.savefig(f"{stem}.png", dpi=_DOTS_AN_INCH, bbox_inches=box)
        figure.savefig(f"{stem}.pdf", bbox_inches=box, metadata={"CreationDate": None})


def picture(png: Path) -> Figure:
    """A figure that shows a saved one."""
    pixels = imread(png)
    height, width = (size / _DOTS_AN_INCH for size in pixels.shape[:2])
    figure = Figure(figsize=(width, height), dpi=_DOTS_AN_INCH)
    figure.figimage(pixels)
    return figure
