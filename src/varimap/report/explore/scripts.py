"""The scripts of the page, and the digests by which its policy allows these and no other."""

import base64
import hashlib
import re
from functools import cache
from graphlib import TopologicalSorter
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

from varimap.report.explore.pack import deflated

_FOLDER = Path(__file__).parents[1] / "script"
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+\.js)";\n', re.MULTILINE)


class Script(NamedTuple):
    text: str
    digest: str


@cache
def ours() -> Script:
    """The modules as one, each after those that it imports. So no two may declare one name."""
    texts = {path.name: path.read_text(encoding="utf-8") for path in sorted(_FOLDER.glob("*.js"))}
    order = TopologicalSorter({name: _IMPORT.findall(text) for name, text in texts.items()})
    text = "\n".join(_IMPORT.sub("", texts[name]) for name in order.static_order())
    return Script(text, _digest(text.encode()))


@cache
def chart_library() -> Script:
    """Plotly's, compressed to a third. Ours unpacks it."""
    path = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    content = Path(str(path)).read_bytes()
    return Script(base64.b64encode(deflated(content)).decode(), _digest(content))


def _digest(content: bytes) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(content).digest()).decode()
