"""A result as Jupyter shows it."""

import base64
import io
from html import escape

from varimap.analyses.result import Result

_MOST_ROWS = 10


def as_html(result: Result) -> str:
    """The sentences, the first figure and the first table, and the names of the rest."""
    parts = [f"<h4>{escape(result.method)}</h4>"]
    parts += [f"<p>{escape(sentence)}</p>" for sentence in result.findings]
    parts += [f"<p><b>Warning:</b> {escape(sentence)}</p>" for sentence in result.warnings]
    for name in list(result.figures)[:1]:
        png = io.BytesIO()
        result.figures[name].savefig(png, format="png", bbox_inches="tight")
        data, caption = (
            base64.b64encode(png.getvalue()).decode(),
            result.figures.drawings[name].caption,
        )
        parts.append(f'<img src="data:image/png;base64,{data}" alt="{escape(caption)}">')
    for name in list(result.tables)[:1]:
        parts.append(result.tables[name].to_html(max_rows=_MOST_ROWS, max_cols=20))
    for title, names in (("tables", result.tables), ("figures", result.figures)):
        parts += [f"<p><code>.{title}</code>: {escape(', '.join(names))}</p>"] if names else []
    return "\n".join(parts)
