"""Keeps what a profile takes from the environment out of the journal and the report."""

import re
from collections.abc import Mapping
from typing import Any

from varimap.measure.journal import Record

_SHORTEST = 4
_SECRET_NAME = re.compile(r"TOKEN|SECRET|PASS|PWD\w|\wPWD|KEY|AUTH|CRED|COOKIE", re.IGNORECASE)
_LIKE_A_TOKEN = re.compile(r"(?![/.~])(?=.*\d)(?=.*[^\W\d])\S{8,}|.*://\S*[@?].*")


def _pattern(value: str) -> str:
    """The value, however a shell or JSON has quoted it."""
    spelled = r"""["'\\]*?""".join(map(re.escape, value))
    return spelled if len(value) >= 8 else rf"(?<![^\W_]){spelled}(?![^\W_])"


class Mask:
    """Writes `$NAME` where a text has that variable's value."""

    def __init__(self, values: Mapping[str, str]) -> None:
        """`values` are by the way they were written, such as `$SCRATCH`."""
        long_enough = [item for item in values.items() if len(item[1]) >= _SHORTEST]
        self._values = dict(sorted(long_enough, key=lambda item: -len(item[1])))
        self._written = list(self._values)
        self._any = re.compile("|".join(f"({_pattern(v)})" for v in self._values.values()))

    def __bool__(self) -> bool:
        return bool(self._values)

    def __call__(self, text: str) -> str:
        if not self:
            return text
        return self._any.sub(lambda found: self._written[(found.lastindex or 1) - 1], text)

    def of_secrets(self) -> "Mask":
        """For a run's output, which is parsed, so that only what looks secret may be altered."""
        return Mask(
            {
                written: value
                for written, value in self._values.items()
                if _SECRET_NAME.search(written) or _LIKE_A_TOKEN.fullmatch(value)
            }
        )


class RecordMask:
    def __init__(self, values: Mapping[str, str]) -> None:
        self.text = Mask(values)
        self._output = self.text.of_secrets()

    def __call__(self, record: Record) -> Record:
        if not self.text:
            return record
        masked: dict[str, Any] = {key: self.text(record[key]) for key in ("command", "reason")}
        masked |= {key: self._output(record[key]) for key in record.keys() & {"stdout", "stderr"}}
        if "complaints" in record:
            masked["complaints"] = list(map(self.text, record["complaints"]))
        if "files" in record:
            masked["files"] = {
                self.text(name): self._output(kept) if isinstance(kept, str) else kept
                for name, kept in record["files"].items()
            }
        return record | masked
