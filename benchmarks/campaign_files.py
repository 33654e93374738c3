"""Write a synthetic campaign of WMT26's size as a bundle, in WMT26's file formats.

python -m benchmarks.campaign_files FOLDER [--pairs 21] [--entries 30] [--task T]...
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

import tomli_w

from leaderboard.bundles.demo.wmt26 import TASKS, SyntheticWmt26

_FROM_ENGLISH = (
    "deu_Latn zho_Hans rus_Cyrl ces_Latn est_Latn isl_Latn ukr_Cyrl ita_Latn srp_Latn ind_Latn "
    "kaz_Cyrl bel_Cyrl lij_Latn lld_Latn sme_Latn fin_Latn tur_Latn"
)
PAIRS = (
    *(f"eng_Latn-{target}" for target in _FROM_ENGLISH.split()),
    *("ces_Latn-deu_Latn", "ces_Latn-ukr_Cyrl", "ces_Latn-vie_Latn", "zho_Hans-eng_Latn"),
)


def size_campaign(pairs: int = len(PAIRS)) -> SyntheticWmt26:
    """With all pairs: 363,258 translations, of which 250,110 are ranked."""
    return SyntheticWmt26(
        PAIRS[:pairs], items=397, challenge_items=161, systems=31, words=71, errors=3.9
    )


def write_bundle(folder: Path, description: dict, files: Iterable[tuple[str, bytes]]) -> None:
    for path, data in files:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    (folder / "campaign.toml").write_text(tomli_w.dumps(description))


def add_size_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pairs", type=int, default=len(PAIRS), help="language pairs")
    parser.add_argument("--entries", type=int, default=30, help="entries a task")
    parser.add_argument("--task", action="append", choices=TASKS, help="by default all three")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    add_size_options(parser)
    options = parser.parse_args()
    campaign, size = size_campaign(options.pairs), (options.entries, options.task or TASKS)
    write_bundle(options.folder, campaign.describe(*size), campaign.build_files(*size))


if __name__ == "__main__":
    main()
