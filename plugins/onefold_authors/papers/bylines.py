"""Splits a list of authors that is written as one text."""

import ast
import json
import re
from typing import Any

_INITIALS = re.compile(r"(\w\.[\s-]*)+|[A-Z]{1,2}|(Jr|Sr)\.?|I{2,3}")
_PARTICLES = re.compile(r"^((van|von|de|der|den|del|di|da|la|le) )+", re.IGNORECASE)
_AND = re.compile(r"\s(?:and|AND|&)\s")
_SCOPUS_ID = re.compile(r"\(\d{6,}\)")
_OTHERS = re.compile(r"[ ,;](et al\.?|and others)$")


def split_byline(text: str) -> list[Any]:
    """Names or, where a cell holds a JSON or Python list, its items."""
    text = text.strip()
    if re.match(r"""\[\s*[{"'\]]""", text):
        return _listed(text)
    text = _OTHERS.sub("", " ".join(_SCOPUS_ID.sub("", text).replace("\n", ";").split()))
    if re.search(r"[;；|、]", text):
        names = [name for part in re.split(r"[;；|、]", text) for name in _AND.split(part)]
    else:
        names = [name for part in _AND.split(text) for name in _between_commas(part)]
    return [name.strip() for name in names if name.strip()]


def _listed(text: str) -> list[Any]:
    for parse in (json.loads, ast.literal_eval):
        try:
            return list(parse(text))
        except ValueError, SyntaxError, RecursionError, MemoryError, TypeError:
            continue
    raise ValueError("its authors start as a list, but are not a whole one")


def _between_commas(text: str) -> list[str]:
    """A comma parts two whole names. It joins a lone word, or initials, to its other half."""
    names: list[str] = []
    one_comma = text.count(",") == 1
    for piece in filter(None, map(str.strip, re.split("[,，]", text))):
        given = _INITIALS.fullmatch(piece) or (_is_one_word(piece) and one_comma)
        if names and (_is_one_word(names[-1]) or given):
            names[-1] += f", {piece}"
        else:
            names.append(piece)
    return names


def _is_one_word(text: str) -> bool:
    # Chinese, Japanese and Korean names are whole without a space.
    return not re.search(r"[\s.\u3040-\ud7ff]", _PARTICLES.sub("", text))
