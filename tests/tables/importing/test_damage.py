"""Truncated and shuffled files give right rows or a clear error, never a traceback."""

import gzip
import io
import json
import random
import zipfile

import pandas as pd
import pytest

from varimap.errors import InputError
from varimap.tables.importing.reading import read_paths

FRAME = pd.DataFrame(
    {"mode": ["read", "write"] * 6, "n": range(101, 113), "time": [n + 0.25 for n in range(12)]}
)
ROWS = set(FRAME.itertuples(index=False))
TEXTS = {
    "csv": FRAME.to_csv(index=False),
    "quoted": FRAME.to_csv(index=False, quoting=1),
    "semicolons": "Title\n\n" + FRAME.to_csv(index=False, sep=";", decimal=","),
    "aligned": FRAME.to_string(index=False) + "\n",
    "json lines": FRAME.to_json(orient="records", lines=True),
    "json": FRAME.to_json(orient="records", indent=1),
    "extrap lines": "".join(
        json.dumps({"params": {"mode": mode, "n": n}, "metric": "time", "value": time}) + "\n"
        for mode, n, time in sorted(ROWS)
    ),
    "hyperfine": json.dumps(
        {"results": [{"command": m, "stddev": 0, "times": [t]} for m, _, t in sorted(ROWS)]},
        indent=1,
    ),
    "extrap": "PARAMETER n\nPOINTS 101 102\nREGION a\nMETRIC time\nDATA 0.25\nDATA 1.25\n",
}


def binaries():
    workbook, archive = io.BytesIO(), io.BytesIO()
    FRAME.to_excel(workbook, index=False)
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as opened:
        opened.writestr(zipfile.ZipInfo("a.csv"), TEXTS["csv"])
    yield from (FRAME.to_parquet(), workbook.getvalue(), archive.getvalue())
    yield from (gzip.compress(TEXTS["csv"].encode(), mtime=0), TEXTS["csv"].encode("utf-16"))


def rows_of(path):
    """The rows found, or None after a clear error."""
    try:
        frame = read_paths([path], {}).frame
    except InputError as error:
        assert "runs.csv" in str(error)
        return None
    return frame


def assert_right(frame):
    if frame is not None and set(FRAME) <= set(frame):
        assert set(frame[list(FRAME)].itertuples(index=False)) <= ROWS


@pytest.mark.parametrize("kind", TEXTS)
def test_truncated_text(saved, kind):
    text, readable = TEXTS[kind], 0
    for end in [len(text), *random.Random(1).sample(range(len(text)), 40)]:
        frame = rows_of(saved(text[:end]))
        readable += frame is not None
        # Nothing in a bare table shows whether its very last number is whole.
        assert_right(frame if frame is None or text[end - 1] == "\n" else frame[:-1])
    assert readable


@pytest.mark.parametrize("kind", TEXTS)
def test_shuffled_lines(saved, kind):
    chance, lines = random.Random(2), TEXTS[kind].splitlines(keepends=True)
    for _ in range(25):
        assert_right(rows_of(saved("".join(chance.sample(lines, len(lines))))))


def test_damaged_binary_files(saved):
    chance = random.Random(3)
    for content in binaries():
        for _ in range(20):
            at = chance.randrange(len(content))
            rows_of(saved(content[:at] + chance.randbytes(3) + content[at + 3 :]))
            frame = rows_of(saved(content[:at]))
            assert_right(frame if frame is None else frame[:-1])
