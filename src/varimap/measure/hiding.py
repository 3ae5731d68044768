"""Keeps what a profile takes from the environment out of the journal and the report."""

import base64
import re
from collections.abc import Collection, Mapping
from typing import Any

from varimap.measure.journal import Record
from varimap.measure.variables import borrowed

_SHORTEST = 4
_SECRET_NAME = re.compile(r"(?i)TOKEN|SECRET|PASS|PWD\w|\wPWD|PW\b|KEY|AUTH|CRED|COOKIE")
# A number may also be a result, and $NUM_KEYS or $PASSES is no secret.
_NUMBER = re.compile(r"[-+]?[\d.]+([eE][-+]?\d+)?")
_SECRET_NUMBER = re.compile(r"(?i)(TOKEN|SECRET|PASS(WORD|WD|CODE)?|KEY)\b")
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


def secrets(variables: Mapping[str, str], env: Mapping[str, str]) -> list[str]:
    """The borrowed values to hide even in a run's output, which is parsed. As they were written."""
    return [
        written
        for name, text in variables.items()
        for written, value in borrowed({name: text}, env).items()
        if _is_secret(f"{name} {written}" if written == text else written, value)
    ]


def _is_secret(names: str, value: str) -> bool:
    if _NUMBER.fullmatch(value):
        return bool(_SECRET_NUMBER.search(names))
    return bool(_SECRET_NAME.search(names) or _LIKE_A_TOKEN.fullmatch(value))


class RecordMask:
    def __init__(self, values: Mapping[str, str], secret: Collection[str]) -> None:
        self.text = Mask(values)
        self._output = Mask({written: values[written] for written in secret})

    def __call__(self, record: Record) -> Record:
        if not self.text:
            return record
        masked: dict[str, Any] = {key: self.text(record[key]) for key in ("command", "reason")}
        masked |= {key: self._output(record[key]) for key in record.keys() & {"stdout", "stderr"}}
        if "complaints" in record:
            masked["complaints"] = list(map(self.text, record["complaints"]))
        if "files" in record:
            masked["files"] = {
                self.text(name): self._of_file(kept) for name, kept in record["files"].items()
            }
        if "vitals" in record:
            masked["vitals"] = self._of_vitals(record["vitals"])
        if nodes := record.get("node_vitals"):
            masked["node_vitals"] = {node: self._of_vitals(each) for node, each in nodes.items()}
        return record | masked

    def _of_vitals(self, vitals: Record) -> Record:
        return (
            vitals | {"files": [*map(self.text, vitals["files"])]} if "files" in vitals else vitals
        )

    def _of_file(self, kept: str | dict[str, str]) -> str | dict[str, str]:
        if isinstance(kept, str):
            return self._output(kept)
        text = self._output(base64.b64decode(kept["base64"]).decode(errors="surrogateescape"))
        return {"base64": base64.b64encode(text.encode(errors="surrogateescape")).decode()}
