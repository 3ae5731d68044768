"""Text in any encoding and with any line ends, as UTF-8 with newlines."""

import codecs
import re

from varimap.errors import InputError
from varimap.tables.importing import limits

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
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
    if encoding := encoding or _wide_encoding(content):
        try:
            # Incremental, so that a file cut inside its last character is still read.
            return codecs.getincrementaldecoder(encoding)().decode(content).encode()
        except UnicodeError:
            raise InputError(f"not {encoding} text; set `encoding` to what it is") from None
    if content.isascii():
        return content
    try:
        return codecs.getincrementaldecoder("utf-8")().decode(content).encode()
    except UnicodeDecodeError as error:
        at = error.start
    if not content.decode(errors="ignore").isascii():
        warnings.append("some bytes are not UTF-8 and were replaced; if need be, set `encoding`")
        return content.decode(errors="replace").encode()
    word = content[max(0, at - 12) : at + 12].decode("cp1252", errors="replace")
    warnings.append(
        f"not UTF-8, so read as Windows-1252 ({word!r}); if that is wrong, set `encoding`"
    )
    return content.decode("cp1252", errors="replace").encode()


def _wide_encoding(content: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            return encoding
    even, odd = content[0:2000:2], content[1:2000:2]
    for zeros, letters, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros.count(0) > 0.6 * len(zeros) and letters.count(0) < 0.1 * len(letters):
            return encoding
    return None
