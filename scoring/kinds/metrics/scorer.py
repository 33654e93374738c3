"""Figures for metrics, which score every MT system on every segment."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from scoring.data import Floats, Gold, Integers, Mask, Predictions, SegmentId
from scoring.errors import ScoringError
from scoring.kinds.metrics import cells, swaps
from scoring.kinds.metrics.figures import COLUMNS, WMT23
from scoring.kinds.metrics.flips import (
    SIGNS,
    Flips,
    draw_flips,
    flipped_at_most_zero,
    spa_error,
    sum_losses,
    system_means,
)
from scoring.kinds.metrics.stability import stability_curves
from scoring.kinds.metrics.system_draws import resample_flipped, resample_means
from scoring.kinds.metrics.ties import acc_eq, correct_verdicts, resample_acc_eq
from scoring.kinds.scorer import (
    Scorer,
    ScorerSettings,
    check_excluded_systems,
    negative_correlation_note,
    plain_id,
)
from scoring.results import GoldSummary, PairPValues, Scores, Stability
from scoring.significance.blocks import Couples, Swapper
from scoring.significance.resamples import Resampler
from scoring.significance.segment_sums import swap_pearson, swap_sums
from scoring.vectors import pearson, shrink, unit

# The figures that use an entry's given system-level scores, where it has them.
SYSTEM_FIGURES = ("pa", "system_pearson")

_PROPOSAL = (
    "set the coverage to pairwise, which compares each two systems on the segments rated for both"
)

_CELL_RESAMPLERS = {
    "acc_eq": resample_acc_eq,
    "segment_pearson": cells.resample_segment_pearson,
    "pdp": cells.resample_pdp,
}
_CORRELATION_SWAPS = {"segment_pearson": swaps.swap_pearson, "pdp": swaps.swap_pdp}


class SystemScorer(Scorer):
    """Gold and predictions have the shape (systems, segments).

    It keeps the segments that are rated for every system. `PairwiseScorer` keeps the others too.
    """

    _DROP_REASON = "not rated for every system"

    def __init__(self, gold: Gold, settings: ScorerSettings) -> None:
        super().__init__(gold, settings)
        names = gold.manifest.systems
        check_excluded_systems(gold, settings.exclude_systems)
        known = ~np.isnan(self._values)
        wanted = [i for i, name in enumerate(names) if name not in settings.exclude_systems]
        self._rows = sorted((i for i in wanted if known[i].any()), key=names.__getitem__)
        if len(self._rows) < 2:
            raise ScoringError("comparing MT systems needs gold for at least two of them")
        known, ids = known[self._rows], gold.manifest.segments
        columns = self._choose_segments(known, ids)
        self._kept = np.ix_(self._rows, columns)
        self.gold = self._values[self._kept]
        # The shape of a draw's coins where each cell has one.
        self.grid_shape = self.gold.shape
        # The two systems of each pair that is compared, (2, pairs).
        self.pairs = np.array(np.triu_indices(len(self._rows), 1))
        systems = tuple(names[i] for i in self._rows)
        self.layout = [[plain_id(ids[column]) for column in columns], systems]
        dropped = int(self._chosen.sum()) - len(columns)
        notes = self._summary_notes(gold, dropped, self._DROP_REASON)
        if unrated := [names[i] for i in wanted if i not in self._rows]:
            notes.append(f"Systems without gold are left out: {', '.join(unrated)}.")
        if 2 * len(columns) < (comparable := _count_comparable(known)):
            notes.append(
                f"Warning: only {len(columns):,} of the {comparable:,} segments that are rated for "
                f"two systems or more are rated for every system. To use them all, {_PROPOSAL}."
            )
        self.summary = GoldSummary(len(columns), dropped, systems, notes=tuple(notes))

    def _choose_segments(self, known: Mask, ids: Sequence[SegmentId]) -> list[int]:
        """Return the places of the segments that count, in the order in which flips meet them."""
        columns: list[int] = np.flatnonzero(known.all(axis=0)).tolist()
        if not columns:
            proposal = f"{_PROPOSAL}, or " if _count_comparable(known) else ""
            raise ScoringError(
                f"no segment{self._describe_subset()} is rated for every system: "
                f"{proposal}exclude the systems with few ratings"
            )
        # Text ids have no order of their own but the sorted one, which pairwise coverage uses too.
        return sorted(columns, key=ids.__getitem__) if isinstance(ids[0], str) else columns

    def _expected_shape(self, gold: Gold) -> tuple[int, ...]:
        return len(gold.manifest.systems), len(gold.manifest.segments)

    @property
    def flips(self) -> Flips:
        return draw_flips(self.settings.permutations, self.summary.segments, self.settings.seed)

    def _flip(self, values: Floats) -> Mask:
        """Where a pair's flipped differences sum to at most zero: (permutations, pairs)."""
        return flipped_at_most_zero(values, self.flips)

    def _means(self, values: Floats) -> tuple[Floats, Floats]:
        """The systems' means up to scale and shift, and the sign of each pair's difference."""
        return system_means(values)

    def _own_means(self, values: Floats) -> Floats:
        return (values / self.summary.segments).sum(axis=1)

    @cached_property
    def _gold_flipped(self) -> Mask:
        return self._flip(self.gold)

    @cached_property
    def gold_counts(self) -> Integers:
        """Gold's p-value for each pair of systems, times the number of permutations."""
        return self._gold_flipped.sum(axis=0)

    @cached_property
    def _gold_counts_reversed(self) -> Integers:
        return self._flip(-self.gold).sum(axis=0)

    def _signed_gold_counts(self, figure: str) -> list[Integers]:
        """Gold's counts for each of the figure's `SIGNS`."""
        return [self.gold_counts if s > 0 else self._gold_counts_reversed for s in SIGNS[figure]]

    @cached_property
    def gold_means(self) -> tuple[Floats, Floats]:
        return self._means(self.gold)

    def _counts(self, predictions: Predictions) -> Integers:
        return self._flip(self.keep(predictions)).sum(axis=0)

    def uses_given_scores(self, predictions: Predictions) -> bool:
        """Given system-level scores are for the whole test set, so no domain or split uses them."""
        whole = not (self.settings.domain or self.settings.split)
        return whole and predictions.system_scores is not None

    def system_scores(self, predictions: Predictions) -> Floats:
        """Give an entry's score for each kept system, in its own unit."""
        given = predictions.system_scores
        if given is None or not self.uses_given_scores(predictions):
            return self._own_means(self.keep(predictions))
        if given.shape != self._shape[:1] or not np.isfinite(given[self._rows]).all():
            raise ScoringError("the system-level scores need one finite number for each system")
        return np.asarray(given[self._rows], dtype=np.float64)

    def system_level(self, predictions: Predictions) -> tuple[Floats, Floats]:
        """Give an entry's system scores up to scale and shift, and each pair of systems' sign."""
        if not self.uses_given_scores(predictions):
            return self._means(self.keep(predictions))
        scores = shrink(self.system_scores(predictions))[0]
        return scores, np.sign(np.subtract(*scores[self.pairs]))

    def sides(self, predictions: Predictions) -> Floats:
        """Give the two scores that decide each pair of systems, in their own unit: (2, pairs)."""
        return self.system_scores(predictions)[self.pairs]

    def score(self, predictions: Predictions) -> Scores:
        given, notes = self.uses_given_scores(predictions), []
        if predictions.system_scores is not None and not given:
            notes.append("The given system-level scores are for the whole test set, and not used.")
            if predictions.values is None:
                return self._scores({}, notes)
        gold_scores, gold_signs = self.gold_means
        scores, signs = self.system_level(predictions)
        found = {
            "pa": float((signs == gold_signs).mean()),
            "system_pearson": float(pearson(gold_scores, scores)),
        }
        notes += [
            f"The system-level Pearson is 0 because all {subject} are equal."
            for subject, own in (("gold system scores", gold_scores), ("system scores", scores))
            if own.min() == own.max()
        ]
        if given:
            notes.append("PA and the system-level Pearson use the given system-level scores.")
        if predictions.values is not None:
            values = self.keep(predictions)
            found |= self._cell_figures(values)
            found["wmt23"] = float(WMT23.combine([found], [len(scores)]))
            notes += self._constant_notes(None) + self._constant_notes(values)
        notes += negative_correlation_note(found["system_pearson"], found.get("segment_pearson", 0))
        ordered = {each.name: found[each.name] for each in COLUMNS if each.name in found}
        return self._scores(ordered, notes, given)

    def _cell_figures(self, values: Floats) -> dict[str, float]:
        permutations = self.settings.permutations
        flipped = self._flip(values)
        found = {
            "spa_error": spa_error(self._gold_flipped, flipped),
            "segment_pearson": float(pearson(self.gold.ravel(), values.ravel())),
            **self._segment_figures(values),
        }
        counts = [flipped.sum(axis=0), self._flip(-values).sum(axis=0)]
        for name in SIGNS:
            lost = sum_losses(name, self._signed_gold_counts(name), counts, permutations)
            found[name] = float(1 - lost.mean() / permutations)
        return found

    def _segment_figures(self, values: Floats) -> dict[str, float]:
        return {"acc_eq": acc_eq(self.gold, values), "pdp": cells.pdp(self.gold, values)}

    def _constant_notes(self, values: Floats | None) -> list[str]:
        """Say why an entry's values, or with None the gold, make a correlation 0."""
        own, subject = (self.gold, "gold scores") if values is None else (values, "scores")
        if own.min() == own.max() and self._explain_zero_pdp(values, subject):
            return [f"The segment-level Pearson and PDP are 0 because all {subject} are equal."]
        return self._explain_zero_pdp(values, subject)

    def _explain_zero_pdp(self, values: Floats | None, subject: str) -> list[str]:
        own = self.gold if values is None else values
        equal = (own == own[0]).all()
        return [f"PDP is 0 because the {subject} are equal within every segment."] if equal else []

    def resampler(self, figure: str, entries: Sequence[Predictions]) -> Resampler:
        if figure in SYSTEM_FIGURES:
            return self._resample_systems(figure, entries)
        values = [self.keep(entry) for entry in entries]
        if figure in SIGNS:
            return resample_flipped(self.gold, values, figure, self.flips)
        return _CELL_RESAMPLERS[figure](self.gold, values)

    def _resample_systems(self, figure: str, entries: Sequence[Predictions]) -> Resampler:
        """Given system-level scores have no segments to resample, so only the gold varies."""
        given = [self.uses_given_scores(entry) for entry in entries]
        values = [self.keep(entry) for entry in entries if not self.uses_given_scores(entry)]
        fixed = [self.system_level(entry)[0] for entry in entries if self.uses_given_scores(entry)]
        resample = self._resample_means(figure, values, fixed)
        order = np.argsort(np.argsort(given, kind="stable"))
        return lambda picks: resample(picks)[order]

    def _resample_means(
        self, figure: str, values: Sequence[Floats], fixed: Sequence[Floats]
    ) -> Resampler:
        """Return the resampler of entries' cells, and then of fixed system scores."""
        groups = [resample_means(self.gold, values, figure)] if values else []
        groups += [cells.resample_given(self.gold, fixed, figure)] if fixed else []
        return lambda picks: np.concatenate([resample(picks) for resample in groups])

    def swapper(self, figure: str, entries: Sequence[Predictions], couples: Couples) -> Swapper:
        values = [self.keep(entry) for entry in entries]
        if figure in SIGNS:
            return swaps.swap_flipped(figure, self.gold, values, couples, self.flips)
        if figure in SYSTEM_FIGURES:
            return swaps.swap_means(figure, self.gold, values, couples)
        if figure == "segment_pearson":
            return swap_pearson(self.gold, values, couples)
        if figure == "pdp":
            return cells.swap_pdp(self.gold, values, couples)
        right = np.array([[correct_verdicts(self.gold, own).sum(axis=0)] for own in values], float)
        verdicts = self.gold.size * (len(self.gold) - 1) / 2
        return swap_sums(right, couples, lambda count: count / verdicts)

    def cell_swapper(
        self, figure: str, entries: Sequence[Predictions], couples: Couples
    ) -> Swapper:
        """Like `swapper`, for coins (systems, segments, draws) and any figure but `acc_eq`."""
        if figure in _CORRELATION_SWAPS:
            values = [self.keep(entry) for entry in entries]
            return _CORRELATION_SWAPS[figure](self.gold, values, couples)
        return self.swapper(figure, entries, couples)

    def system_swapper(
        self, figure: str, entries: Sequence[Predictions], couples: Couples
    ) -> Swapper:
        """Like `swapper`, for coins (systems, draws) that exchange standardised system scores."""
        means, signs = self.gold_means
        if figure == "pa":
            sides = [self._standard_sides(entry) for entry in entries]
            return swaps.swap_sides(self.pairs, signs, sides, couples)
        scores = [self.system_level(entry)[0] for entry in entries]
        return swaps.swap_system_pearson(means, scores, couples)

    def _standard_sides(self, predictions: Predictions) -> Floats:
        return unit(self.system_level(predictions)[0])[self.pairs]

    def judge_verdicts(self, predictions: Predictions) -> list[tuple[Mask, int]]:
        """Give an entry's verdicts in groups, each with the divisor of its share in `acc_eq`."""
        correct = correct_verdicts(self.gold, self.keep(predictions))
        return [(correct, correct.size)]

    def diagnose(self, predictions: Predictions) -> PairPValues | None:
        if predictions.values is None:
            return None
        first, second = self.pairs
        return PairPValues(
            self.summary.systems,
            list(zip(first.tolist(), second.tolist(), strict=True)),
            self.gold_counts / self.settings.permutations,
            self._counts(predictions) / self.settings.permutations,
        )

    def stability(self, entries: Sequence[Predictions]) -> Stability:
        losses = {
            "spa": [
                np.abs(self.gold_counts - self._counts(entry))
                for entry in entries
                if entry.values is not None
            ],
            "pa": [
                self.system_level(entry)[1] != self.gold_means[1]
                for entry in entries
                if entry.values is not None or self.uses_given_scores(entry)
            ],
        }
        systems = len(self.summary.systems)
        return Stability(*stability_curves(losses, self.pairs, systems, self.settings.seed))


def standardise_sides(scorers: Sequence[SystemScorer], entry: Sequence[Predictions]) -> Floats:
    """Join an entry's `sides` on some test sets, standardised as its system scores are."""
    parts = [scorer.system_scores(own) for scorer, own in zip(scorers, entry, strict=True)]
    systems = sum(map(len, parts))
    sides = np.hstack([scorer.sides(own) for scorer, own in zip(scorers, entry, strict=True)])
    small = shrink(np.concatenate([*parts, sides.ravel()]))[0]
    small -= small[0]
    small -= small[:systems].mean()
    # With gaps, equal system scores do not make equal sides.
    length = np.linalg.norm(small[:systems]) or np.linalg.norm(small)
    return small[systems:].reshape(2, -1) / (length or 1.0)


def _count_comparable(known: Mask) -> int:
    """Count the segments that are rated for two systems or more."""
    return int(np.count_nonzero(known.sum(axis=0) > 1))
