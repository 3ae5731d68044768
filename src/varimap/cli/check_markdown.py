"""What `varimap check --markdown` writes."""

from pathlib import Path
from typing import TYPE_CHECKING

from varimap import markdown
from varimap.counting import counted

if TYPE_CHECKING:
    from varimap.analyses.alarms import Case

_MOST_ROWS = 100
"""A forge refuses a very long comment."""
_STATES = {"failed": "**failed**", "skipped": "skipped", "passed": "passed"}


def write_markdown(path: Path, heading: str, cases: list[tuple[str, "Case"]]) -> None:
    states = [case.state for _, case in cases]
    tally = ", ".join(f"{states.count(each):,} {each}" for each in _STATES if each in states)
    ordered = sorted(cases, key=lambda pair: list(_STATES).index(pair[1].state))
    rows = [
        [*map(markdown.text, (name, case.name)), _STATES[case.state], markdown.text(case.message)]
        for name, case in ordered[:_MOST_ROWS]
    ]
    more = len(cases) - len(rows)
    markdown.write(
        path,
        f"### {markdown.text(heading)}: {tally}",
        markdown.table(["of", "check", "result", "detail"], rows),
        f"And {counted(more, 'more check')}." * bool(more),
    )
