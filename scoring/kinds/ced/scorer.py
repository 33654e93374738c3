"""Figures for error labels. An error is 1, the positive class."""

from collections.abc import Sequence

import numpy as np

from scoring.data import Floats, Gold, Integers, Mask, Predictions
from scoring.errors import ScoringError
from scoring.kinds.scorer import Scorer, ScorerSettings, rated_ids
from scoring.results import Confusion, GoldSummary, Scores
from scoring.significance.blocks import Couples, Swapper
from scoring.significance.resamples import Resampler, tally
from scoring.significance.segment_sums import swap_sums
from scoring.vectors import ratio


def _figures(tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> dict[str, Floats]:
    f1_bad = ratio(2 * tp, 2 * tp + fp + fn)
    f1_ok = ratio(2 * tn, 2 * tn + fp + fn)
    spread = np.sqrt(((tp + fp) * (tn + fn)) * ((tp + fn) * (tn + fp)))
    return {
        "mcc": ratio(tp * tn - fp * fn, spread),
        "f1_bad": f1_bad,
        "f1_ok": f1_ok,
        "f1_multi": f1_bad * f1_ok,
    }


class LabelScorer(Scorer):
    """Gold and predictions hold one label per segment."""

    def __init__(self, gold: Gold, settings: ScorerSettings) -> None:
        super().__init__(gold, settings)
        self._kept = ~np.isnan(self._values)
        self.gold = _checked(self._values[self._kept], "gold values")
        sizes = self._sizes(gold)
        owners = np.repeat(np.arange(len(sizes)), sizes)[self._kept]
        labelled = np.bincount(owners, minlength=len(sizes))
        # An empty translation has nothing to label, and so lacks nothing.
        rated = (labelled > 0) | ((sizes == 0) & self._chosen)
        self._owners = (np.cumsum(rated) - 1)[owners]
        self.layout = [rated_ids(gold, rated), labelled[rated].tolist()]
        dropped = self._count_dropped(rated)
        self._gold_notes = _constant_note(self.gold, "gold labels")
        self.summary = GoldSummary(
            segments=int(rated.sum()),
            dropped=dropped,
            tokens=len(self.gold) if gold.manifest.tokens else None,
            error_share=float(self.gold.mean()),
            notes=(*self._summary_notes(gold, dropped), *self._gold_notes),
        )

    def _sizes(self, gold: Gold) -> Integers:
        """The number of labels in each segment."""
        return np.ones(len(gold.manifest.segments), dtype=np.int64)

    def _chosen_cells(self, gold: Gold) -> Mask:
        return np.repeat(self._chosen, self._sizes(gold))

    def keep(self, predictions: Predictions) -> Floats:
        return _checked(super().keep(predictions), "predictions")

    def _confusion(self, values: Floats) -> Floats:
        """Each segment's tp, fp, fn and tn: (4, segments)."""
        cell = (3 - 2 * values - self.gold).astype(np.int64)
        segments = self.summary.segments
        counts = np.bincount(cell * segments + self._owners, minlength=4 * segments)
        return counts.reshape(4, segments).astype(np.float64)

    def score(self, predictions: Predictions) -> Scores:
        values = self.keep(predictions)
        tp, fp, fn, tn = self._confusion(values).sum(axis=1)
        notes = [*self._gold_notes, *_constant_note(values, "predictions")]
        for hits, name in ((tp, "error"), (tn, "no-error")):
            if hits + fp + fn == 0:
                notes.append(
                    f"F1 of the {name} class is 0 because it is in neither gold nor predictions."
                )
        figures = _figures(tp, fp, fn, tn)
        return self._scores({name: float(value) for name, value in figures.items()}, notes)

    def resampler(self, figure: str, entries: Sequence[Predictions]) -> Resampler:
        counts = np.array([self._confusion(self.keep(entry)) for entry in entries])

        def resample(picks: Integers) -> Floats:
            weights = tally(picks, self.summary.segments).astype(np.float64)
            return _figures(*np.einsum("ecs,ds->ced", counts, weights))[figure]

        return resample

    def swapper(self, figure: str, entries: Sequence[Predictions], couples: Couples) -> Swapper:
        counts = np.array([self._confusion(self.keep(entry)) for entry in entries])
        return swap_sums(counts, couples, lambda *sums: _figures(*sums)[figure])

    def diagnose(self, predictions: Predictions) -> Confusion:
        tp, fp, fn, tn = map(int, self._confusion(self.keep(predictions)).sum(axis=1))
        return Confusion(tp, fp, fn, tn)


def _checked(values: Floats, subject: str) -> Floats:
    if ((values != 0) & (values != 1)).any():
        raise ScoringError(f"labels are expected: {subject} must be 1 for an error and 0 for none")
    return values


def _constant_note(values: Floats, subject: str) -> tuple[str, ...]:
    return () if values.min() < values.max() else (f"MCC is 0 because all {subject} are equal.",)
