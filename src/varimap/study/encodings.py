"""Bytes as text, for study files and imported data alike."""

import math

from charset_normalizer import from_bytes


def decoded(content: bytes) -> tuple[str, str | None]:
    """The text and its encoding: the first of UTF-8, UTF-16 and Windows-1252 that fits.

    If none fits, the encoding is None, and the bytes that are not UTF-8 are replaced.
    """
    names = ["utf_8", "utf_16", "cp1252"]
    if content[:2].count(0) == 1:  # UTF-16 with no byte-order mark, which is often valid UTF-8 too
        names = ["utf_16_le" if content[0] else "utf_16_be"]
    # The library's own ranking is made for prose, and takes UTF-8 such as "½,n" for Windows-1252.
    fits = from_bytes(content, cp_isolation=names, threshold=math.inf, preemptive_behaviour=False)
    encoding = min((each.encoding for each in fits), key=names.index, default=None)
    return content.decode(encoding or "utf_8", errors="replace").removeprefix("\ufeff"), encoding
