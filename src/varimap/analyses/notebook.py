"""A result as Jupyter shows it."""

import base64
import io
from collections.abc import Mapping
from html import escape

import pandas as pd

from varimap.analyses.drawings import Figures

_MOST_ROWS = 10


def as_html(
    method: str,
    findings: list[str],
    warnings: list[str],
    tables: Mapping[str, pd.DataFrame],
    figures: Figures,
) -> str:
    """The sentences, the first figure and the first table, and the names of the rest."""
    parts = [f"<h4>{escape(method)}</h4>"]
    parts += [f"<p>{escape(sentence)}</p>" for sentence in findings]
    parts += [f"<p><b>Warning:</b> {escape(sentence)}</p>" for sentence in warnings]
    for name in list(figures)[:1]:
        png = io.BytesIO()
        figures[name].savefig(png, format="png", bbox_inches="tight")
        data, caption = (
            base64.b64encode(png.getvalue()).decode(),
            figures.drawings[name].caption,
        )
        parts.append(f'<img src="data:image/png;base64,{data}" alt="{escape(caption)}">')
    for name in list(tables)[:1]:
        parts.append(tables[name].to_html(max_rows=_MOST_ROWS, max_cols=20))
    for title, names in (("tables", tables), ("figures", figures)):
        parts += [f"<p><code>.{title}</code>: {escape(', '.join(names))}</p>"] if names else []
    return "\n".join(parts)
