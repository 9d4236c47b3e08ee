"""The ways in which a download can fail. A gap is known to be missing; after an outage, nothing is known."""

from pathlib import Path

from habcast.errors import HabcastError


class Absent(Exception):
    """The service answered that it does not have this: a gap."""


class Outage(Exception):
    """The service gave no usable answer, so what it has is unknown. Messages never hold an address."""


class Refused(Outage):
    """An answer that asking again will not change."""


class Page(Outage):
    """A web page in place of data."""


class Empty(Outage):
    """A reply without a body."""


class BadRange(Refused):
    """The bytes asked for are not what the index promised."""


class Throttled(Outage):
    def __init__(self, status: int, seconds: float) -> None:
        super().__init__(f"HTTP {status}, taken as too many requests (redirects are not followed)")
        self.seconds = seconds


class Incomplete(Refused):
    """The file was written and is worth keeping, but an outage left a part of it out."""


class Spent(Exception):
    """The time or the bytes allowed for a service are used up. No archive is at fault, and none is asked."""


def unreadable(error: HabcastError, path: Path) -> Outage:
    """A reader's finding, without the scratch file's name or the advice meant for a user's own file."""
    finding = str(error).replace(str(path), "").replace(path.name, "", 1).lstrip(",: ").split(". ")[0]
    return Outage(f"the reply is unusable: {finding}")
