"""The description of a significance test, and the tests that suit every kind."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from scoring.data import Floats, Predictions, source_paragraph
from scoring.kinds.scorer import Scorer
from scoring.significance.blocks import (
    Coins,
    Couples,
    Leads,
    draw_coins,
    named_coins,
    swapped_leads,
)

# The first number in the key of each family of coins. `blocks` lists those that are taken.
SEGMENT_COINS = 2
SYSTEM_COINS = 4
TRANSLATION_COINS = 5

_Scorer = TypeVar("_Scorer", bound=Scorer)


@dataclass(frozen=True, eq=False)
class Sample(Generic[_Scorer]):
    """Some entries on one test set. `stream` keeps its draws apart from other test sets'."""

    scorer: _Scorer
    entries: Sequence[Predictions]
    stream: int


@dataclass(frozen=True)
class Test:
    """A test between two entries. With no formula or swapper, it reads the bootstrap.

    Attributes:
        name: What a board calls it.
        description: A sentence or two on how it gives a p-value.
        citation: The paper or program that defines it.
        caveat: A sentence that every board under it carries.
        formula: Gold, entries and couples of them -> the p-values either way, (couples, 2).
        swapper: A sample, a figure and couples of its entries -> their leads in each draw.
        pooled_swapper: The same for `pa` pooled over samples, where the test takes it as one term.
        system_level: True where given system-level scores replace the cells that it would swap.
        streams_by_gold: True where a test set's stream follows from its gold, and not from its
            place in the ranking. A term then has the same draws alone as within a mean.
        shares_resamples: True where the intervals' resamples follow from the gold too.
        two_sided: True where a swapped lead counts if it is as large in either direction. The
            p-value is then that of a difference, and is the same both ways.
        counts_observed: True where the observed lead counts as one more draw.
    """

    __test__ = False  # Its name would make pytest collect it.

    name: str
    formula: Callable[[Floats, Sequence[Floats], Couples], Floats] | None = None
    swapper: Callable[[Any, str, Couples], Leads] | None = None
    system_level: bool = False
    pooled_swapper: Callable[[Sequence[Any], Couples], Leads] | None = None
    streams_by_gold: bool = False
    description: str = ""
    citation: str = ""
    caveat: str = ""
    two_sided: bool = False
    counts_observed: bool = False
    shares_resamples: bool = False


def swap_segments(sample: Sample[Any], figure: str, couples: Couples) -> Leads:
    """Flip one coin a segment. The coins are the same for every figure of a test set."""
    scorer, key = sample.scorer, (SEGMENT_COINS, sample.stream)
    seed, shape = scorer.settings.seed, (scorer.summary.segments,)
    return swapped_leads(
        scorer.swapper(figure, sample.entries, couples),
        lambda block: draw_coins(seed, key, block, shape),
    )


def paragraph_coins(scorer: Scorer) -> Callable[[int], Coins]:
    """Return block -> coins (segments, DRAWS), equal wherever a source paragraph occurs.

    An id that is not WMT26's names its paragraph as it is.
    """
    names = [source_paragraph(id_) or str(id_) for id_ in scorer.layout[0]]
    return named_coins(scorer.settings.seed, names, scorer.settings.resamples)


def swap_paragraphs(sample: Sample[Any], figure: str, couples: Couples) -> Leads:
    """Flip one coin a source paragraph, which serves every figure and every test set."""
    scorer = sample.scorer
    return swapped_leads(scorer.swapper(figure, sample.entries, couples), paragraph_coins(scorer))


def swap_translations(sample: Sample[Any], figure: str, couples: Couples) -> Leads:
    """Flip one coin a translation. The coins are the same for every figure of a test set."""
    scorer, key = sample.scorer, (TRANSLATION_COINS, sample.stream)
    swap, count = scorer.translation_swapper(figure, sample.entries, couples)
    return swapped_leads(swap, lambda block: draw_coins(scorer.settings.seed, key, block, (count,)))


BOOTSTRAP = Test(
    "paired bootstrap",
    description="The p-value is the share of resamples of the segments in which the upper entry "
    "is not better.",
    citation="Koehn 2004",
)
SEGMENT_SWAP = Test(
    "segment swap",
    swapper=swap_segments,
    description="In each draw, two entries exchange all that they said of a random half of the "
    "segments. The p-value is the share of draws whose lead reaches the observed one.",
)
PARAGRAPH_SWAP = Test(
    "two-sided segment swap",
    swapper=swap_paragraphs,
    streams_by_gold=True,
    shares_resamples=True,
    two_sided=True,
    counts_observed=True,
    description="In each draw, two entries exchange all that they said of a random half of the "
    "source paragraphs, in all target languages at once. The p-value is the share of draws, with "
    "the observed one among them, whose lead is at least as large in either direction.",
)
TRANSLATION_SWAP = Test(
    "two-sided translation swap",
    swapper=swap_translations,
    two_sided=True,
    description="In each draw, two entries exchange what they said of a random half of the "
    "translations. The p-value is the share of draws whose lead is at least as large as the "
    "observed one, in either direction.",
)
