"""The page's columns as one compressed stream. `script/data.js` reads it."""

import base64
import hashlib
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Json = dict[str, Any]

MOST_EXACT = 10_000
"""A longer column keeps about five digits, which takes a third of the room."""
_DROPPED_BITS = 36
_RAW_DEFLATE = -15


class NoRoom(Exception):
    """What was being added would pass the limit."""


class Pack:
    """Each piece is compressed alone, so its cost is known at once. Equal pieces are kept once."""

    def __init__(self, limit: int) -> None:
        self.limit, self.size = limit, 0
        self._pieces: dict[bytes, tuple[Json, bytes]] = {}
        self._end = 0

    @property
    def room(self) -> int:
        return self.limit - self.size

    def numbers(self, values: ArrayLike) -> Json:
        """Doubles, with their first bytes together, then their second: that compresses better."""
        exact = np.asarray(values, dtype="<f8")
        exact = np.where(np.isnan(exact), np.nan, exact)
        kept = _rounded(exact) if len(exact) > MOST_EXACT else exact
        place = self._add(kept.view(np.uint8).reshape(-1, 8).T.tobytes())
        return place | {"rounded": not np.array_equal(kept, exact, equal_nan=True)}

    def texts(self, values: list[Any]) -> Json:
        return self._add(json.dumps(values, allow_nan=False, separators=(",", ":")).encode())

    @contextmanager
    def share(self, part: float) -> Iterator[None]:
        """Allow only this part of the room that is left. After an error, nothing stays."""
        limit, size, end, count = self.limit, self.size, self._end, len(self._pieces)
        self.limit = size + int(part * self.room)
        try:
            yield
        except Exception:
            self.size, self._end = size, end
            self._pieces = dict(list(self._pieces.items())[:count])
            raise
        finally:
            self.limit = limit

    def encoded(self) -> str:
        pieces = [compressed for _, compressed in self._pieces.values()]
        return base64.b64encode(b"".join([*pieces, deflated(b"")])).decode()

    def _add(self, content: bytes) -> Json:
        key = hashlib.sha256(content).digest()
        if key not in self._pieces:
            stream = zlib.compressobj(4, wbits=_RAW_DEFLATE)
            compressed = stream.compress(content) + stream.flush(zlib.Z_SYNC_FLUSH)
            if len(compressed) > self.room:
                raise NoRoom
            self._pieces[key] = {"at": self._end, "bytes": len(content)}, compressed
            self.size, self._end = self.size + len(compressed), self._end + len(content)
        return self._pieces[key][0]


def deflated(content: bytes) -> bytes:
    return zlib.compress(content, 4, wbits=_RAW_DEFLATE)


def _rounded(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Counts, codes and times are whole numbers, and stay exact."""
    finite = np.isfinite(values)
    if (values[finite] % 1 == 0).all():
        return values
    bits = (values.view("<u8") + (1 << _DROPPED_BITS - 1)) >> _DROPPED_BITS << _DROPPED_BITS
    return np.where(finite, bits.view("<f8"), values)
