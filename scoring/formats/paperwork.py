"""Telling an archive's data from the files packed beside it, by their names."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from scoring.data import File
from scoring.formats.io.streams import read_part
from scoring.formats.names import listing

_CLUTTER = re.compile(
    r"(read_?me|licen[cs]e|notes?)(\.\w+)?|readme.*|\..*|.*\.(png|jpe?g|py|sh|ipynb|log|bib)",
    re.IGNORECASE,
)
_DESCRIPTION = re.compile(
    r".*\.(md|rst|pdf|docx?|odt|pptx|rtf|html|ya?ml|toml|tex)"
    r"|(.*[\W_])?(?<!with[\W_])(?<!and[\W_])(explanations?|rationales?|description|metadata)(\.\w+)?"
    r"|.*(model|system|metric)[\W_]?card.*"
    # Eval4NLP's explanations, a number a token.
    r"|(source|target)\.submission",
    re.IGNORECASE,
)
_EXPLANATIONS_FOLDER = re.compile(r"(^|/)explanations?/", re.IGNORECASE)
# On Hugging Face the model card is the readme, and starts with its metadata.
_CARD_TEXT = re.compile(rb"\A---\s|model card", re.IGNORECASE)


def separate_paperwork(members: Sequence[File]) -> tuple[list[File], list[str]]:
    """Return the files that may hold data, and a note on the descriptions that were skipped.

    Nothing of a skipped file but its name goes further. If every file looks like paperwork,
    none is skipped for its name alone.
    """
    files = [member for member in members if not _is_clutter(member)]
    described = [_is_description(file) for file in files]
    if all(described):
        return files or list(members), []
    skipped = [PurePosixPath(f.name).name for f, skip in zip(files, described, strict=True) if skip]
    note = f"Explanations, model cards and descriptions are skipped: {listing(skipped)}."
    data = [file for file, skip in zip(files, described, strict=True) if not skip]
    return data, [note] if skipped else []


def _is_clutter(file: File) -> bool:
    name = PurePosixPath(file.name).name
    if name.lower() == "readme.md" and _CARD_TEXT.search(read_part(file, 0, 4096)):
        return False
    return bool(_CLUTTER.fullmatch(name))


def _is_description(file: File) -> bool:
    name = PurePosixPath(file.name).name[-255:]
    return bool(_DESCRIPTION.fullmatch(name) or _EXPLANATIONS_FOLDER.search(file.name))
