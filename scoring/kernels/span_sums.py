"""The sums behind the figures of error spans, for each translation.

Each kernel takes one row an assessment: its translation's place, its weight, and where its gold
spans and its translation's predicted ones lie in their arrays. Time grows with the numbers of
spans and never with their offsets, and no couple of spans is stored.
"""

import numpy as np

from scoring.kernels.compiler import kernel, subroutine

# An event is the start or the end of a span: its position shifted left, and these bits.
POSITION_SHIFT = 3
MAJOR, OUTSIDE_TEXT, ENDS = 1, 2, 4


@kernel
def sum_matches(
    translations: np.ndarray,
    weights: np.ndarray,
    bounds: np.ndarray,
    predicted: np.ndarray,
    gold: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add MPP's credit and total for precision, then for recall, to `sums`: (4, translations).

    `predicted` and `gold` have a row a span: its start, its end and its weight. `bounds` has the
    first predicted span and the one past the last, then the same for gold.

    Matching from the highest score down takes exactly the couples that are each other's best among
    the free spans. Following "best of" from any gold span leads to such a couple, along `chain`.
    """
    predicted_taken = np.zeros(len(predicted), np.bool_)
    gold_taken = np.zeros(len(gold), np.bool_)
    chain = np.zeros(len(gold), np.int64)
    for row in range(len(translations)):
        at, weight = translations[row], weights[row]
        first, stop = bounds[row, 0], bounds[row, 1]
        gold_first, gold_stop = bounds[row, 2], bounds[row, 3]
        for p in range(first, stop):
            predicted_taken[p] = False
            sums[1, at] += weight * predicted[p, 2]
        for root in range(gold_first, gold_stop):
            sums[3, at] += weight * gold[root, 2]
            chain[0], depth = root, 0 if gold_taken[root] else 1
            while depth:
                g = chain[depth - 1]
                p = _find_best(gold, g, predicted, first, stop, predicted_taken)
                if p >= 0:
                    rival = _find_best(predicted, p, gold, gold_first, gold_stop, gold_taken)
                    if rival != g:
                        chain[depth] = rival
                        depth += 1
                        continue
                    overlap = min(predicted[p, 1], gold[g, 1]) - max(predicted[p, 0], gold[g, 0])
                    credit = weight * min(predicted[p, 2], gold[g, 2]) * overlap
                    sums[0, at] += credit / (predicted[p, 1] - predicted[p, 0])
                    sums[2, at] += credit / (gold[g, 1] - gold[g, 0])
                    predicted_taken[p] = True
                gold_taken[g] = True
                depth -= 1


@subroutine
def _find_best(
    own: np.ndarray, at: int, others: np.ndarray, first: int, stop: int, taken: np.ndarray
) -> int:
    """The first of the free `others` with the highest score against `own[at]`, or -1."""
    start, end, weight = own[at, 0], own[at, 1], own[at, 2]
    best, highest = -1, 0.0
    for other in range(first, stop):
        overlap = min(end, others[other, 1]) - max(start, others[other, 0])
        if overlap > 0 and not taken[other]:
            lengths = end - start + others[other, 1] - others[other, 0]
            score = 2 * overlap / lengths * min(weight, others[other, 2])
            if score > highest:
                best, highest = other, score
    return best


@kernel
def sum_characters(
    translations: np.ndarray,
    weights: np.ndarray,
    bounds: np.ndarray,
    predicted: np.ndarray,
    gold: np.ndarray,
    sums: np.ndarray,
    confusion: np.ndarray,
) -> None:
    """Add the credit, predicted total and gold total of `char`, then of `char_set`, to `sums`.

    `predicted` and `gold` are events, sorted within each owner, and `bounds` is as for
    `sum_matches`. `confusion` (3, 3) counts the marked positions by gold's gravest severity and
    the entry's: none, minor or major.
    """
    # How many spans are open: predicted then gold, by their bits MAJOR and OUTSIDE_TEXT.
    opened = np.zeros((2, 4), np.int64)
    for row in range(len(translations)):
        at, p, g, position = translations[row], bounds[row, 0], bounds[row, 2], 0
        while p < bounds[row, 1] or g < bounds[row, 3]:
            if g == bounds[row, 3] or (p < bounds[row, 1] and predicted[p] < gold[g]):
                side, event = 0, predicted[p]
                p += 1
            else:
                side, event = 1, gold[g]
                g += 1
            if event >> POSITION_SHIFT > position:
                width = weights[row] * ((event >> POSITION_SHIFT) - position)
                _add_stretch(opened, width, sums, at, confusion)
                position = event >> POSITION_SHIFT
            opened[side, event & (MAJOR | OUTSIDE_TEXT)] += -1 if event & ENDS else 1


@subroutine
def _add_stretch(
    opened: np.ndarray, width: float, sums: np.ndarray, at: int, confusion: np.ndarray
) -> None:
    """Count `width` positions, over all of which the same spans are open."""
    minor, major = opened[0, 0], opened[0, MAJOR]
    gold_minor, gold_major = opened[1, 0], opened[1, MAJOR]
    same = min(minor, gold_minor) + min(major, gold_major)
    left_over = min(minor + major, gold_minor + gold_major) - same
    sums[0, at] += width * (same + 0.5 * left_over)
    sums[1, at] += width * (minor + major)
    sums[2, at] += width * (gold_minor + gold_major)

    marks, gold_marks = _find_marks(opened, 0), _find_marks(opened, 1)
    if marks and gold_marks:
        sums[3, at] += width if marks & gold_marks else 0.5 * width
    if marks:
        sums[4, at] += width
    if gold_marks:
        sums[5, at] += width
    if marks or gold_marks:
        confusion[min(gold_marks, 2), min(marks, 2)] += width


@subroutine
def _find_marks(opened: np.ndarray, side: int) -> int:
    """The severities that are open on one side, as bits: 1 for minor and 2 for major."""
    minor = opened[side, 0] + opened[side, OUTSIDE_TEXT] > 0
    major = opened[side, MAJOR] + opened[side, MAJOR | OUTSIDE_TEXT] > 0
    return minor + 2 * major
