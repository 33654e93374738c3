"""The kind `metrics`: a score per MT system and segment."""

from scoring.data import Shape
from scoring.kinds.kind import Kind, Protocol
from scoring.kinds.metrics.arrays import SystemArrays
from scoring.kinds.metrics.figures import COLUMNS
from scoring.kinds.metrics.pairwise.scorer import make_system_scorer
from scoring.kinds.metrics.significance import (
    OFFICIAL,
    PARAGRAPH_SWAP,
    PERM_BOTH,
    PERM_BOTH_MEANS,
    SEGMENT_SWAP,
)

_WMT26 = Protocol("wmt26", "Rank as WMT26 did", "pdp+spa", PARAGRAPH_SWAP, "pairwise", "raw")

KIND = Kind(
    "metrics",
    "Metric meta-evaluation",
    Shape(per_system=True),
    make_system_scorer,
    tests={
        "spa": PERM_BOTH,
        "pa": PERM_BOTH_MEANS,
        "pa_alpha": PERM_BOTH,
        "system_pearson": PERM_BOTH_MEANS,
        **dict.fromkeys(("acc_eq", "segment_pearson", "pdp", "wmt23"), SEGMENT_SWAP),
    },
    mean_test=SEGMENT_SWAP,
    columns=COLUMNS,
    protocols={
        name: Protocol(name, f"Rank as {name.upper()} did", primary, OFFICIAL)
        for name, primary in (("wmt23", "wmt23"), ("wmt24", "spa+acc_eq"), ("wmt25", "spa+acc_eq"))
    }
    | {"wmt26": _WMT26},
    options=("exclude_systems", "permutations", "mqm_weights", "coverage", "ratings"),
    manifest_fields=("segments", "systems"),
    gold_help="A .seg.score file, a table with the columns system, segment and score, or raw MQM "
    "ratings. None marks what was not rated.",
    arrays=SystemArrays,
)
