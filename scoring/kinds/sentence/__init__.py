"""The kind `sentence`: a number per segment."""

from scoring.data import Shape
from scoring.kinds.figure import Figure
from scoring.kinds.kind import Kind
from scoring.kinds.sentence.scorer import SentenceScorer
from scoring.kinds.significance import BOOTSTRAP, Test
from scoring.significance.williams import williams

WILLIAMS = Test(
    "Williams's test",
    formula=williams,
    description="It compares two Pearson correlations with the same gold, allowing for the "
    "correlation between the two entries.",
    citation="Graham and Baldwin 2014",
)

KIND = Kind(
    "sentence",
    "Sentence-level scores",
    Shape(),
    SentenceScorer,
    tests={"pearson": WILLIAMS} | dict.fromkeys(("spearman", "kendall", "mae", "rmse"), BOOTSTRAP),
    columns=(
        Figure("pearson", "Pearson", "Linear correlation between predictions and gold."),
        Figure("spearman", "Spearman", "Correlation between the ranks of predictions and gold."),
        Figure(
            "kendall",
            "Kendall",
            "Pairs of segments ordered like gold less those ordered against it, "
            "as a share adjusted for ties (tau-b).",
        ),
        Figure("mae", "MAE", "Mean absolute error; lower is better.", higher_is_better=False),
        Figure("rmse", "RMSE", "Root mean squared error; lower is better.", higher_is_better=False),
    ),
    options=("ratings",),
    gold_help="One number a line, a table with the columns segment and score, an MLQE-PE file, or "
    "raw ratings with the columns segment, annotator and score, which are standardised.",
)
