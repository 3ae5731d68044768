"""Text in any encoding and with any line ends, as UTF-8 with newlines."""

import codecs
import re

from varimap.errors import InputError
from varimap.study.encodings import decoded
from varimap.tables.importing import limits

_SURROGATES = re.compile(rb"(?i)(\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f][0-9a-f]{2}")
_CONTROLS = bytes([*range(1, 8), *range(14, 26), *range(28, 32)])


def normalised(content: bytes, encoding: str | None, warnings: list[str]) -> bytes:
    text = _as_utf8(content, encoding, warnings)
    head = text[:8192]
    controls = len(head) - len(head.translate(None, _CONTROLS))
    if controls > 2 + len(head) // 50 or head.count(0) > 0.9 * len(head):
        raise InputError("not text, and in no known format")
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    limits.check_lines(text)
    if b"\xef" in text:
        # Joined files have a mark in the middle too.
        text = text.replace(codecs.BOM_UTF8, b"")
    if b"\xc2" in text:
        text = text.replace("\N{NO-BREAK SPACE}".encode(), b" ")
    if b"\x1b" in text:
        text = re.sub(rb"\x1b\[[0-9;]*[A-Za-z]", b"", text)
    if b"\0" in text:
        # Fixed-width exports pad their words.
        text = re.sub(rb"(?<=[A-Za-z])\0{1,64}(?=[,;|\t\n\"])", b"", text)
        # A crash leaves holes. Closing one up could join two numbers into a wrong one.
        text = re.sub(rb"\0+", "\N{REPLACEMENT CHARACTER}".encode(), text)
    if b"\\" in text and b'":' in text:
        # Half of an escaped pair is valid JSON, and not valid text.
        text = _SURROGATES.sub(lambda found: found[1] or rb"\ufffd", text)
    return text.removesuffix(b"\x1a")


def _as_utf8(content: bytes, encoding: str | None, warnings: list[str]) -> bytes:
    if encoding:
        try:
            # Incremental, so that a file cut inside its last character is still read.
            return codecs.getincrementaldecoder(encoding)().decode(content).encode()
        except UnicodeError:
            raise InputError(f"not {encoding} text; set `encoding` to what it is") from None
    text, found = decoded(content)
    if found is None:
        warnings.append("some bytes are not UTF-8 and were replaced; if need be, set `encoding`")
    elif found == "cp1252" and (letter := re.search(r"[^\0-\x7f]", text)):
        word = text[max(0, letter.start() - 12) : letter.start() + 12]
        warnings.append(
            f"not UTF-8, so read as Windows-1252 ({word!r}); if that is wrong, set `encoding`"
        )
    return text.encode()
