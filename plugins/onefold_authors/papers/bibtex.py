"""BibTeX and BibLaTeX. An entry's key is its id."""

import logging
import re
from collections.abc import Iterator
from typing import Any

from bibtexparser.entrypoint import parse_string
from bibtexparser.middlewares import NormalizeFieldKeys, SeparateCoAuthors
from bibtexparser.model import DuplicateBlockKeyBlock
from pylatexenc.latex2text import LatexNodes2Text

from onefold.errors import InputError

_LATEX = LatexNodes2Text()
# The parser logs each entry that it cannot read, and we report the first ourselves.
logging.getLogger("bibtexparser").addHandler(logging.NullHandler())
logging.getLogger("pylatexenc").addHandler(logging.NullHandler())


def entries(text: str, name: str) -> Iterator[dict[str, Any]]:
    steps = [NormalizeFieldKeys(), SeparateCoAuthors()]
    # A name pasted from a page may have no-break spaces around its "and".
    library = parse_string(text.replace("\xa0", " "), append_middleware=steps)
    for block in library.failed_blocks:
        repeated = isinstance(block, DuplicateBlockKeyBlock)
        reason = "an earlier entry has this key" if repeated else "this entry is not valid BibTeX"
        raise InputError(f"{name}, line {(block.start_line or 0) + 1}: {reason}")
    for entry in library.entries:
        fields = {field.key: field.value for field in entry.fields}
        authors = [_plain(author) for author in fields.pop("author", ()) if author != "others"]
        texts = {key: _plain(value) for key, value in fields.items() if isinstance(value, str)}
        yield texts | {"id": entry.key, "authors": authors}


def _plain(latex: str) -> str:
    if "\\" in latex:
        # In a bibliography a bare % or & is meant as text.
        latex = _LATEX.latex_to_text(re.sub(r"(?<!\\)([%&])", r"\\\1", latex))
    return " ".join(latex.replace("~", " ").replace("{", "").replace("}", "").split())
