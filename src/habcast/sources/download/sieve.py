"""Tell when a GRIB2 file that is still arriving has passed its last wanted field."""

from collections.abc import Collection
from pathlib import Path

from habcast.sources.fields import grib

HEADER_BYTES = 16  # section 0, whose last 8 bytes give the length of the message
LONGEST_MESSAGE = 100_000_000


class Sieve:
    """Call it with each chunk in turn. Once it returns True, the first `length` bytes hold all of `variables`."""

    def __init__(self, variables: Collection[str], scratch: Path) -> None:
        self.awaited, self.scratch = set(variables), scratch
        self.length = 0
        self._pending = bytearray()

    def __call__(self, chunk: bytes) -> bool:
        self._pending += chunk
        if whole := self._whole_messages():
            self.scratch.write_bytes(self._pending[:whole])
            self.awaited -= {message.field.variable for message in grib.messages(self.scratch, self.awaited)}
            self.length += whole
            del self._pending[:whole]
        elif len(self._pending) > LONGEST_MESSAGE:
            self._pending.clear()  # it is no GRIB2, as the reader will say
        return not self.awaited

    def _whole_messages(self) -> int:
        """Where the last message that has arrived in full ends."""
        end = 0
        while 0 <= (start := self._pending.find(b"GRIB", end)) <= len(self._pending) - HEADER_BYTES:
            length = int.from_bytes(self._pending[start + 8 : start + HEADER_BYTES])
            if not HEADER_BYTES < length <= len(self._pending) - start:
                break
            end = start + length
        return end
