"""What each translation adds to the four sums of each family of figures."""

from functools import cached_property

import numpy as np

from scoring.data import Floats, Integers, Spans

_MINOR_WEIGHT = 0.25
# Above an event's position and bits, which take 34.
_OWNER_SHIFT = 34


class SpanComparer:
    """Compares entries with the assessments of some translations.

    An entry's spans are owned by those translations' places.

    Args:
        gold: The spans of the assessments.
        assessed: Each assessment's translation, rising.
        lengths: Each translation's length.
    """

    def __init__(self, gold: Spans, assessed: Integers, lengths: Integers) -> None:
        self.gold, self._assessed, self._lengths = gold, assessed, lengths
        self._weights = 1 / np.bincount(assessed)[assessed]

    def sum_family(self, family: str, predicted: Spans) -> Floats:
        """Return the credit and the total for precision, then for recall: (4, translations)."""
        if family == "mpp":
            return self.match_spans(predicted)
        return self.compare_characters(predicted)[0][family]

    def match_spans(self, predicted: Spans) -> Floats:
        """Return the sums of `mpp`."""
        from scoring.kernels.span_sums import sum_matches

        sums, bounds = np.zeros((4, len(self._lengths))), self._find_bounds(predicted)
        table = _tabulate(predicted)
        sum_matches(self._assessed, self._weights, bounds, table, self._gold_table, sums)
        return sums

    def compare_characters(self, predicted: Spans) -> tuple[dict[str, Floats], Floats]:
        """Return the sums of `char` and of `char_set`, and the confusion of severities."""
        from scoring.kernels.span_sums import sum_characters

        sums, confusion = np.zeros((6, len(self._lengths))), np.zeros((3, 3))
        bounds, events = 2 * self._find_bounds(predicted), _list_events(predicted, self._lengths)
        sum_characters(
            self._assessed, self._weights, bounds, events, self._gold_events, sums, confusion
        )
        return {"char": sums[[0, 1, 0, 2]], "char_set": sums[[3, 4, 3, 5]]}, confusion

    @cached_property
    def _gold_table(self) -> Floats:
        return _tabulate(self.gold)

    @cached_property
    def _gold_events(self) -> Integers:
        return _list_events(self.gold, self._lengths[self._assessed])

    @cached_property
    def _gold_edges(self) -> Integers:
        return _find_edges(self.gold, len(self._assessed))

    def _find_bounds(self, predicted: Spans) -> Integers:
        """Where each assessment's predicted spans start and stop, then its own: (rows, 4)."""
        edges, gold = _find_edges(predicted, len(self._lengths)), self._gold_edges
        return np.column_stack(
            [edges[self._assessed], edges[self._assessed + 1], gold[:-1], gold[1:]]
        )


def _find_edges(spans: Spans, owners: int) -> Integers:
    """Where each owner's spans start, and where the last one's stop."""
    return np.append(0, np.bincount(spans.owner, minlength=owners).cumsum())


def _tabulate(spans: Spans) -> Floats:
    """Each span's start, end and weight. An empty one weighs nothing, and overlaps nothing."""
    weights = np.where(spans.major, 1.0, _MINOR_WEIGHT) * (spans.end > spans.start)
    return np.column_stack([spans.start, spans.end, weights])


def _list_events(spans: Spans, lengths: Integers) -> Integers:
    """Every span's start and end, by owner and then by position."""
    from scoring.kernels.span_sums import ENDS, MAJOR, OUTSIDE_TEXT, POSITION_SHIFT

    start = spans.start.astype(np.int64)
    # An empty span and an omission each mark one position, but no character.
    outside = (spans.end == start) | (start >= lengths[spans.owner])
    end = np.where(outside, start + 1, spans.end)
    bits = spans.owner << _OWNER_SHIFT | MAJOR * spans.major | OUTSIDE_TEXT * outside
    events = np.concatenate([bits | start << POSITION_SHIFT, bits | end << POSITION_SHIFT | ENDS])
    events.sort()
    return events & (1 << _OWNER_SHIFT) - 1
