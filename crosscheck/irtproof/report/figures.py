"""One look for all figures. Lines differ by dash as well as colour, so they read in grey."""

import io
from collections.abc import Sequence
from typing import Any

from irtproof.report.blocks import Axes, Figure

SIZE = (6.4, 3.8)
PRINT_DPI = 300
# So that the same figure is the same file.
_UNDATED: dict[str, dict[str, None]] = {
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None},
    "png": {},
}


def _style() -> Any:
    import matplotlib

    lines = matplotlib.rcsetup.cycler(
        color=["#0b4f8a", "#b8480b", "#1a7a55", "#6a3d9a", "#444444", "#a3225f"],
        linestyle=["-", "--", "-.", ":", (0, (6, 1, 1, 1, 1, 1)), (0, (8, 3))],
    )
    return matplotlib.rc_context(
        {
            "axes.prop_cycle": lines,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "font.size": 11,
            "legend.fontsize": 9.5,
            "legend.frameon": False,
            "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
            "svg.hashsalt": "irtproof",
            "text.parse_math": False,
        }
    )


def legend_above(ax: Axes, columns: int = 3) -> None:
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=columns)


def mark_cuts(ax: Axes, cuts: Sequence[float]) -> None:
    for k, cut in enumerate(cuts):
        ax.axvline(cut, color="black", linestyle="--", linewidth=1, label=None if k else "cut")


def plot(figure: Figure, ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        # The first figure starts the backend, whose settings leaving the style would undo.
        canvas = pyplot.figure(figsize=SIZE, layout="constrained")
    with _style():
        if ax is None:
            ax = canvas.subplots()
        elif not ax.has_data():
            ax.set_prop_cycle(None)
        figure.draw(ax)
    return ax


def as_image(figure: Figure, format: str) -> bytes:
    import matplotlib.figure

    with _style():
        canvas = matplotlib.figure.Figure(figsize=SIZE, layout="constrained")
        figure.draw(canvas.subplots())
        stream = io.BytesIO()
        canvas.savefig(stream, format=format, dpi=PRINT_DPI, metadata=_UNDATED[format])
    return stream.getvalue()
