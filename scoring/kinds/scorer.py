"""The base class of a kind's figures on one test set."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import compress
from typing import Any, Protocol

import numpy as np

from scoring.data import Assessments, Floats, Gold, Mask, Predictions, SegmentId
from scoring.errors import ScoringError
from scoring.formats.names import likely_name
from scoring.results import Diagnosis, GoldSummary, Scores, Stability
from scoring.significance.blocks import Couples, Swapper
from scoring.significance.resamples import Resampler
from scoring.subsets import Split, select_segments
from scoring.vectors import mean_by


class ScorerSettings(Protocol):
    """The fields of `Settings` that an entry's figures and their draws depend on."""

    @property
    def kind(self) -> str: ...
    @property
    def exclude_systems(self) -> tuple[str, ...]: ...
    @property
    def permutations(self) -> int: ...
    @property
    def seed(self) -> int: ...
    @property
    def resamples(self) -> int: ...
    @property
    def exclude_segments(self) -> tuple[SegmentId, ...]: ...
    @property
    def domain(self) -> str: ...
    @property
    def split(self) -> Split | None: ...
    @property
    def effective_coverage(self) -> str: ...
    @property
    def effective_ratings(self) -> str: ...


class Scorer(ABC):
    """Scores entries against the part of one gold that a board uses.

    A subclass reads the gold from `_values`, which is NaN outside the chosen segments. So nothing
    that it reports can depend on the gold there.
    """

    gold: Floats
    summary: GoldSummary
    # The ids, names and sizes that say what the cells of `gold` are, for its digest. The first
    # item is the `rated_ids` of the segments that count, in the order of picks and coins.
    layout: list[Any]
    # Which cells of the full arrays count, as a NumPy index.
    _kept: Any

    def __init__(self, gold: Gold, settings: ScorerSettings) -> None:
        self.settings = settings
        self._shape = self._expected_shape(gold)
        if gold.values.shape != self._shape:
            raise ScoringError(
                f"the gold has the shape {gold.values.shape}, "
                f"but a {settings.kind} task on this test set needs {self._shape}"
            )
        self._chosen = select_segments(
            gold, settings.exclude_segments, settings.domain, settings.split
        )
        self._ratings = gold.assessments if settings.effective_ratings == "raw" else None
        values = gold.values if self._ratings is None else _average(self._ratings, gold.values)
        self._values = np.where(self._chosen_cells(gold), values, np.nan).astype(np.float64)
        if np.isinf(self._values).any():
            raise ScoringError("the gold holds an infinite value")
        if np.isnan(self._values).all():
            raise ScoringError(f"the gold rates no segment{self._describe_subset()}")

    @abstractmethod
    def score(self, predictions: Predictions) -> Scores:
        """Compute all the figures of one entry."""

    @abstractmethod
    def resampler(self, figure: str, entries: Sequence[Predictions]) -> Resampler:
        """Prepare a figure's bootstrap: picks (draws, segments) -> figures (entries, draws).

        The result is called from several threads.
        """

    @abstractmethod
    def swapper(self, figure: str, entries: Sequence[Predictions], couples: Couples) -> Swapper:
        """Prepare a figure's segment swap: coins (segments, draws) -> leads (couples, draws).

        The result is called from several threads.
        """

    def translation_swapper(
        self, figure: str, entries: Sequence[Predictions], couples: Couples
    ) -> tuple[Swapper, int]:
        """Like `swapper`, for a coin a translation. It also gives the number of coins in a draw.

        A kind with several translations of a segment overrides it, if it has such a test.
        """
        return self.swapper(figure, entries, couples), self.summary.segments

    @abstractmethod
    def diagnose(self, predictions: Predictions) -> Diagnosis:
        """Give the data of the plot of an entry against gold."""

    def stability(self, entries: Sequence[Predictions]) -> Stability:
        """Measure stability, in a kind that has MT systems to leave out."""
        return Stability()

    def keep(self, predictions: Predictions) -> Floats:
        """Check an entry's values, and return those for the cells of `gold`."""
        if predictions.values is None:
            raise ScoringError("the entry has no segment-level predictions")
        if predictions.values.shape != self._shape:
            raise ScoringError(
                f"the predictions have the shape {predictions.values.shape}, "
                f"the test set has {self._shape}"
            )
        values = np.asarray(predictions.values[self._kept], dtype=np.float64)
        if not np.isfinite(values).all():
            raise ScoringError("the predictions hold NaN or infinity")
        return values

    def _expected_shape(self, gold: Gold) -> tuple[int, ...]:
        return (len(gold.manifest.segments),)

    def _chosen_cells(self, gold: Gold) -> Mask:
        """The chosen segments as a mask over the last axis of the gold's values."""
        return self._chosen

    def _describe_subset(self) -> str:
        words = f" in the domain {self.settings.domain!r}" if self.settings.domain else ""
        if split := self.settings.split:
            words += f" {'in' if split.public else 'outside'} the public share"
        return words + (" that is not excluded" if self.settings.exclude_segments else "")

    def _count_dropped(self, rated: Mask) -> int:
        return int((self._chosen & ~rated).sum())

    def _summary_notes(self, gold: Gold, dropped: int, reason: str = "without gold") -> list[str]:
        # The reader's notes are about the whole file, and so about both sides of a split.
        notes = [] if self.settings.split else list(gold.notes)
        if self._ratings is not None:
            notes = [note for note in notes if note not in self._ratings.notes]
            notes.append(
                "A translation's gold is the plain mean of its ratings, as they were given."
            )
        for count, why in ((len(self.settings.exclude_segments), "excluded"), (dropped, reason)):
            if count:
                subject = "1 segment is" if count == 1 else f"{count:,} segments are"
                notes.append(f"{subject} left out of the figures ({why}).")
        return notes

    def _scores(
        self, figures: dict[str, float], notes: Sequence[str], from_system_scores: bool = False
    ) -> Scores:
        used = self.summary
        counts = used.segments, used.dropped
        return Scores(
            figures, tuple(notes), *counts, from_system_scores, used.systems, used.skipped_pairs
        )


def _average(ratings: Assessments, values: Floats) -> Floats:
    """Replace each rated cell of `values` with the plain mean of its ratings."""
    given = ~np.isnan(ratings.score)
    means = mean_by(ratings.cell[given], ratings.score[given], values.size)
    return np.where(np.isnan(values), np.nan, means.reshape(values.shape))


def check_excluded_systems(gold: Gold, excluded: tuple[str, ...]) -> None:
    """Refuse a system that the test set lacks, with the likely name."""
    names = gold.manifest.systems
    for name in excluded:
        if name not in (*names, *gold.unrated_systems):
            known = f"'s systems are {', '.join(names)}" if names else " has no systems"
            if likely := likely_name(name, names):
                known = f" has no such system. Did you mean “{likely}”?"
            raise ScoringError(f"cannot exclude {name!r}: the test set{known}")


def rated_ids(gold: Gold, rated: Mask) -> list[SegmentId]:
    return [plain_id(id_) for id_ in compress(gold.manifest.segments, rated)]


def plain_id(id_: SegmentId) -> SegmentId:
    """Turn a NumPy number into one that JSON can hold."""
    return id_ if isinstance(id_, str) else int(id_)


def negative_correlation_note(*correlations: float) -> tuple[str, ...]:
    if min(correlations) >= 0:
        return ()
    return (
        "A correlation with gold is negative. Scores are used as they are, and higher must mean "
        "better, as it does in gold: negate a metric for which lower is better.",
    )
