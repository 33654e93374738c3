"""The kind `error_free`: whether each translation is free of errors."""

from scoring.data import Shape
from scoring.kinds import ced
from scoring.kinds.error_free.arrays import ErrorFreeArrays
from scoring.kinds.error_free.scorer import ErrorFreeScorer
from scoring.kinds.figure import Figure
from scoring.kinds.kind import Kind, Protocol
from scoring.kinds.significance import PARAGRAPH_SWAP, SEGMENT_SWAP

_COLUMNS = (
    # One name is one figure in every kind, and MCC is the same whichever class is positive.
    next(figure for figure in ced.KIND.columns if figure.name == "mcc"),
    Figure(
        "precision",
        "Precision",
        "Of the assessments of translations that the entry calls error-free, the share that agree.",
    ),
    Figure(
        "recall",
        "Recall",
        "Of the assessments that find a translation error-free, the share where the entry agrees.",
    ),
    Figure("f1", "F1", "Harmonic mean of precision and recall on error-free translations."),
)

KIND = Kind(
    "error_free",
    "Error-free translations",
    Shape(labels=True, per_system=True),
    ErrorFreeScorer,
    tests={figure.name: SEGMENT_SWAP for figure in _COLUMNS},
    columns=_COLUMNS,
    protocols={"wmt26": Protocol("wmt26", "Rank as WMT26 did", "mcc", PARAGRAPH_SWAP)},
    options=("exclude_systems",),
    manifest_fields=("segments", "systems"),
    gold_help="WMT26's gold, or a table with the columns system, segment and error_free (true or "
    "false), and annotator where a translation has several.",
    arrays=ErrorFreeArrays,
)
