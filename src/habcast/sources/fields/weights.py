"""How much each reading of one variable counts in the mean of one day. Times are seconds."""

from itertools import pairwise
from typing import NamedTuple

HOUR = 3600
REACH = 3 * HOUR  # an instant covers this much on each side


class Piece(NamedTuple):
    """A stretch of time whose mean is a weighted sum of stored readings."""

    start: int
    end: int
    issued: int
    terms: tuple[tuple[int, float], ...]  # each reading's offset in the store, and its factor
    of_run: bool = True  # otherwise the file names no run, and `issued` is only when the reading became known

    @property
    def series(self) -> tuple[int, int]:
        """What averages that run on from one start have in common."""
        return self.issued if self.of_run else 0, self.start


class Plan(NamedTuple):
    weights: list[tuple[Piece, float]]  # shares of the day
    covered: float  # the share of the day that has data
    hole: float  # the longest stretch without; the day's two ends count as adjoining


def undo_running(averages: list[Piece]) -> list[Piece]:
    """Split averages of one run that share a start: from 0-3 and 0-6, the 3-6 hour mean is 2 * A6 - A3."""
    pieces: list[Piece] = []
    previous = None
    for piece in sorted(averages, key=lambda piece: (piece.series, piece.end)):
        if previous is None or previous.series != piece.series:
            pieces.append(piece)
        elif piece.end > previous.end:
            whole, added = piece.end - piece.start, piece.end - previous.end
            terms = (piece.terms[0][0], whole / added), (previous.terms[0][0], 1 - whole / added)
            pieces.append(piece._replace(start=previous.end, terms=terms))
        else:
            continue  # a duplicate
        previous = piece
    return pieces


def plan_averages(pieces: list[Piece], start: int, end: int) -> Plan:
    """Each moment of the day takes the newest run that covers it, and that run's shortest average."""
    edges = sorted({start, end, *(edge for piece in pieces for edge in piece[:2] if start < edge < end)})
    ranked = sorted(pieces, key=lambda piece: (-piece.issued, piece.end - piece.start))
    weights, holes = [], [0]
    for left, right in pairwise(edges):
        if best := next((piece for piece in ranked if piece.start <= left and right <= piece.end), None):
            weights.append((best, (right - left) / (end - start)))
            holes.append(0)
        else:
            holes[-1] += right - left
    return Plan(weights, 1 - sum(holes) / (end - start), max([holes[0] + holes[-1], *holes]))


def plan_instants(pieces: list[Piece], start: int, end: int) -> Plan:
    """Each instant stands for the time nearer to it than to any other, around the clock.

    Evenly spaced steps thus weigh the same, and no reading from the next day enters this one.
    """
    newest: dict[int, Piece] = {}
    for piece in sorted(pieces, key=lambda piece: -piece.issued):
        newest.setdefault(piece.end, piece)
    times, length = sorted(newest), end - start
    gaps = [later - earlier for earlier, later in pairwise([*times, times[0] + length])]
    weights = [(newest[time], (gaps[index - 1] + gaps[index]) / 2 / length) for index, time in enumerate(times)]
    holes = [max(0, gap - 2 * REACH) for gap in gaps]
    return Plan(weights, 1 - sum(holes) / length, max(holes))
