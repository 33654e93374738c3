"""The scorer for pairwise coverage."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from math import comb

import numpy as np

from scoring.data import Floats, Gold, Integers, Mask, Predictions, SegmentId
from scoring.errors import ScoringError
from scoring.kinds.metrics.flips import SIGNS
from scoring.kinds.metrics.pairwise import flipped, segments, systems
from scoring.kinds.metrics.pairwise.rated import RatedCells, pair_by_screen
from scoring.kinds.metrics.scorer import SYSTEM_FIGURES, SystemScorer, standardise_sides
from scoring.kinds.scorer import ScorerSettings
from scoring.significance.blocks import Couples, Swapper
from scoring.significance.resamples import Resampler
from scoring.vectors import mean_by, shrink


def make_system_scorer(gold: Gold, settings: ScorerSettings) -> SystemScorer:
    """Return the scorer for the settings' coverage. A full grid without screens needs only one."""
    if settings.effective_coverage == "pairwise":
        scorer = PairwiseScorer(gold, settings)
        if scorer.has_screens or not scorer.rated.mask.all():
            return scorer
    return SystemScorer(gold, settings)


class PairwiseScorer(SystemScorer):
    """Keeps every rated translation. `gold`, and what `keep` gives, have the shape (cells,)."""

    _DROP_REASON = "rated for no system"

    def __init__(self, gold: Gold, settings: ScorerSettings) -> None:
        super().__init__(gold, settings)
        rated = self.rated = RatedCells(~np.isnan(self.gold))
        self.pairs, self.gold = rated.pairs, self.gold[rated.mask]
        self._kept = tuple(np.broadcast_to(own, rated.mask.shape)[rated.mask] for own in self._kept)
        self._screens = self._find_screens(gold)
        self.has_screens = self._screens is not None

        used = [np.packbits(rated.mask).tobytes()]
        if self.has_screens:
            shown = self._differences
            used += [np.array([shown.pairs.first, shown.pairs.second], "<i8").tobytes()]
            used += [(shown.gold + 0.0).astype("<f8").tobytes()]
        self.layout.append(hashlib.sha256(b"".join(used)).hexdigest())
        skipped = comb(rated.systems, 2) - len(rated.shared)
        notes = (*self.summary.notes, *self._describe_gaps(skipped))
        self.summary = replace(self.summary, notes=notes, skipped_pairs=skipped)

    def _choose_segments(self, known: Mask, ids: Sequence[SegmentId]) -> list[int]:
        if known.sum(axis=0).max() < 2:
            raise ScoringError(
                f"no segment{self._describe_subset()} is rated for two systems, "
                "so no two systems can be compared"
            )
        return sorted(np.flatnonzero(known.any(axis=0)).tolist(), key=ids.__getitem__)

    def _find_screens(self, gold: Gold) -> tuple[Integers, Integers, Floats] | None:
        """The cell, screen and score of each rating of a kept cell that was on a screen."""
        ratings = gold.assessments
        if ratings is None:
            return None
        numbers = np.full(self._shape, -1)
        numbers[self._kept] = np.arange(len(self.gold))
        cell = numbers.ravel()[ratings.cell]
        score = ratings.standardised
        if score is None or self.settings.effective_ratings == "raw":
            score = ratings.score
        used = (cell >= 0) & (ratings.screen >= 0) & ~np.isnan(score)
        return (cell[used], ratings.screen[used], shrink(score[used])[0]) if used.any() else None

    def _describe_gaps(self, skipped: int) -> list[str]:
        cells, shared = self.rated.mask.size, self.rated.shared
        notes = [
            f"Pairwise coverage: {len(self.gold):,} of the {cells:,} translations of these "
            f"segments are rated. Each two systems are compared on the segments rated for both, "
            f"of which there are {shared.min():,} to {shared.max():,}."
        ]
        if skipped:
            subject = (
                "1 pair of systems is" if skipped == 1 else f"{skipped:,} pairs of systems are"
            )
            notes.append(f"{subject} skipped (no segment is rated for both).")
        if self.has_screens:
            notes.append("PDP compares only the translations that were shown on one screen.")
        return notes

    @cached_property
    def _differences(self) -> segments.Differences:
        if self._screens is not None:
            return segments.Differences(self.rated, *pair_by_screen(self.rated, *self._screens))
        pairs = self.rated.cell_pairs
        return segments.Differences(self.rated, pairs, pairs.subtract(shrink(self.gold)[0]))

    @cached_property
    def verdicts(self) -> segments.Verdicts:
        return segments.Verdicts(self.rated, self.gold)

    def _flip(self, values: Floats) -> Mask:
        settings = self.settings
        return flipped.flipped_at_most_zero(
            self.rated, values, settings.permutations, settings.seed
        )

    def _means(self, values: Floats) -> tuple[Floats, Floats]:
        return systems.system_means(self.rated, values), flipped.mean_signs(self.rated, values)

    def _own_means(self, values: Floats) -> Floats:
        return mean_by(self.rated.system, values, self.rated.systems)

    def sides(self, predictions: Predictions) -> Floats:
        if self.uses_given_scores(predictions):
            return super().sides(predictions)
        values, sides = self.keep(predictions), np.empty(self.pairs.shape)
        for group in self.rated.groups:
            sides[:, group.pairs] = (values[group.cells] / group.cells.shape[2]).sum(axis=2)
        return sides

    def _segment_figures(self, values: Floats) -> dict[str, float]:
        return {"acc_eq": self.verdicts.score(values), "pdp": self._differences.score(values)}

    def _explain_zero_pdp(self, values: Floats | None, subject: str) -> list[str]:
        shown = self._differences
        if not len(shown.gold):
            return ["PDP is 0 because no screen shows two translations."] if values is None else []
        if (shown.gold if values is None else shown.pairs.subtract(shrink(values)[0])).any():
            return []
        place = "on every screen" if self.has_screens else "within every segment"
        return [f"PDP is 0 because the {subject} are equal {place}."]

    def resampler(self, figure: str, entries: Sequence[Predictions]) -> Resampler:
        if figure in SYSTEM_FIGURES:
            return self._resample_systems(figure, entries)
        values, settings = [self.keep(entry) for entry in entries], self.settings
        if figure in SIGNS:
            return flipped.resample_flipped(
                figure, self.rated, self.gold, values, settings.permutations, settings.seed
            )
        if figure == "segment_pearson":
            return segments.resample_pearson(self.rated, self.gold, values)
        return (self._differences if figure == "pdp" else self.verdicts).resampler(values)

    def _resample_means(
        self, figure: str, values: Sequence[Floats], fixed: Sequence[Floats]
    ) -> Resampler:
        return systems.resample_means(figure, self.rated, self.gold, values, fixed)

    def swapper(self, figure: str, entries: Sequence[Predictions], couples: Couples) -> Swapper:
        values, rated, settings = [self.keep(entry) for entry in entries], self.rated, self.settings
        if figure in SIGNS:
            counts, draws = self._signed_gold_counts(figure), (settings.permutations, settings.seed)
            return flipped.swap_flipped(figure, rated, counts, values, couples, *draws)
        if figure in SYSTEM_FIGURES:
            means, signs = self.gold_means
            gold = signs if figure == "pa" else means
            return systems.swap_means(figure, rated, gold, values, couples)
        if figure == "segment_pearson":
            return segments.swap_pearson(rated, self.gold, values, couples)
        return (self._differences if figure == "pdp" else self.verdicts).swapper(values, couples)

    def cell_swapper(
        self, figure: str, entries: Sequence[Predictions], couples: Couples
    ) -> Swapper:
        if figure == "pdp":
            return self._differences.cell_swapper([self.keep(own) for own in entries], couples)
        return self.swapper(figure, entries, couples)

    def _standard_sides(self, predictions: Predictions) -> Floats:
        return standardise_sides([self], [predictions])

    def judge_verdicts(self, predictions: Predictions) -> list[tuple[Mask, int]]:
        verdicts = self.verdicts
        correct, sizes = verdicts.judge(self.keep(predictions)), verdicts.sizes[verdicts.segment]
        counted = np.count_nonzero(verdicts.sizes)
        return [(correct[sizes == size], size * counted) for size in np.unique(sizes).tolist()]
