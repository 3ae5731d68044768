"""Puts the output of failed runs where a user can read it."""

import shutil
from pathlib import Path

import pandas as pd

from varimap.measure import journal
from varimap.study.templates import as_text

_MOST_OF_A_KIND, _MOST = 20, 200


def write_failures(chosen: pd.DataFrame, journal_folder: Path, target: Path) -> None:
    """`RUN.txt` for the first failures of each kind. The journal has every run's output."""
    shutil.rmtree(target, ignore_errors=True)
    failed = chosen[chosen["status"] != "ok"].groupby("reason").head(_MOST_OF_A_KIND).head(_MOST)
    for file, rows in failed.groupby(".file"):
        target.mkdir(parents=True, exist_ok=True)
        reasons = dict(zip(rows["run"], rows["reason"], strict=True))
        for record in journal.read(journal_folder / str(file)):
            if isinstance(record, dict) and record.get("run") in reasons:
                text = _described(record, reasons[record["run"]])
                name = Path(record["run"]).name
                (target / f"{name}.txt").write_bytes(text.encode(errors="surrogateescape"))


def _described(record: journal.Record, reason: str) -> str:
    facts = {
        "reason": reason,
        "factors": " ".join(f"{name}={as_text(v)}" for name, v in record["factors"].items()),
        **{key: record.get(key) for key in ("command", "exit", "host", "folder")},
    }
    texts = {key: record.get(key, "") for key in ("stdout", "stderr")} | record.get("files", {})
    lines = [f"{key}: {value}" for key, value in facts.items() if value not in (None, "")]
    lines += [f"\n--- {key} ---\n{text}" for key, text in texts.items() if isinstance(text, str)]
    return "\n".join(lines)
