"""BibTeX and BibLaTeX. bibtexparser splits the entries, and leaves `#` and `crossref` to us."""

import logging
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from bibtexparser.entrypoint import parse_string
from bibtexparser.middlewares.names import split_multiple_persons_names
from bibtexparser.model import Entry, ParsingFailedBlock, String

from onefold.errors import InputError
from onefold.files import limits
from onefold.files.content import Content
from onefold.files.references.fields import SEPARATOR

# The parser logs each entry that it cannot read, and we report the first ourselves.
logging.getLogger("bibtexparser").addHandler(logging.NullHandler())
logging.getLogger("pylatexenc").addHandler(logging.NullHandler())

_PEOPLE = ("author", "editor")
_VERBATIM = ("url", "doi", "file", "eprint")
_ESCAPES = {mark: f"\\{mark}" for mark in "&%$#_"} | {
    "\\": r"\textbackslash{}",
    "{": r"\textbraceleft{}",
    "}": r"\textbraceright{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
}
_MEANINGS = {escape: mark for mark, escape in _ESCAPES.items()}
_ESCAPED = re.compile(f"({'|'.join(map(re.escape, _MEANINGS))})")


def read_bibtex(content: Content) -> Iterator[tuple[dict[str, str], str]]:
    """Each entry as plain text by field, and as BibTeX that needs no other entry or macro."""
    entries = list(_entries(content))
    by_key = {entry.key.casefold(): fields for entry, fields in reversed(entries)}
    for entry, fields in entries:
        parent = (
            by_key.get(fields.get("crossref", "").casefold(), {}) if "crossref" in fields else {}
        )
        inherited = {"booktitle" if name == "title" else name: v for name, v in parent.items()}
        fields = fields | {name: v for name, v in inherited.items() if name not in fields}
        texts = {name: _field_text(name, value) for name, value in fields.items()}
        own = {"id": entry.key, "entrytype": entry.entry_type}
        yield texts | own, bibtex_entry(entry.entry_type, entry.key, fields)


def bibtex_entry(kind: str, key: str, fields: Mapping[str, str]) -> str:
    """Without its end. The values are LaTeX."""
    return "\n".join((f"@{kind}{{{key},", *(f"  {n} = {{{v}}}," for n, v in fields.items())))


def as_latex(name: str, text: str) -> str:
    if name in _VERBATIM:
        return re.sub(r"[{}\\\n]", lambda mark: f"%{ord(mark[0]):02X}", text)
    if name in _PEOPLE:
        people = (as_latex("", person) for person in text.split(SEPARATOR))
        return " and ".join(f"{{{p}}}" if " and " in p.lower() else p for p in people)
    return re.sub(r"[&%$#_\\{}~^]", lambda mark: _ESCAPES[mark[0]], " ".join(text.split()))


def _entries(content: Content) -> Iterator[tuple[Entry, dict[str, str]]]:
    # A name pasted from a page may have no-break spaces around its "and".
    text = re.sub(r"\r\n?", "\n", content.text()).replace("\xa0", " ")
    macros: dict[str, str] = {}
    spent = 0

    def expanded(value: str) -> str:
        nonlocal spent
        parts = [p[1:-1] if p[:1] in '{"' else macros.get(p.lower(), p) for p in _parts(value)]
        # Macros that repeat each other grow exponentially.
        limits.check_expansion(spent := spent + sum(map(len, parts)), len(text), content.name)
        return "".join(parts)

    block: Any
    for block in parse_string(text, parse_stack=[]).blocks:
        line = (block.start_line or 0) + 1
        # A repeated key or field, as Scopus writes them, leaves the entry readable.
        while isinstance(block, ParsingFailedBlock):
            if (block := block.ignore_error_block) is None:
                raise InputError(f"{content.name}, line {line}: this entry is not valid BibTeX")
        if isinstance(block, String):
            macros[block.key.lower()] = expanded(block.value)
        elif isinstance(block, Entry):
            yield block, _joined((field.key, expanded(field.value)) for field in block.fields)


def _joined(fields: Iterator[tuple[str, str]]) -> dict[str, str]:
    """A repeated field as one, under a name that any parser takes."""
    values: dict[str, dict[str, None]] = {}
    for key, value in fields:
        if name := _field_name(key):
            values.setdefault(name, {})[" ".join(value.split())] = None
    return {n: (" and " if n in _PEOPLE else SEPARATOR).join(v) for n, v in values.items()}


@lru_cache(maxsize=1000)
def _field_name(key: str) -> str:
    """Empty for a field that is commented out."""
    return "_".join(re.sub("%.*", "", key).lower().split())


def _parts(value: str) -> Iterator[str]:
    """What the `#` marks outside braces and quotes join."""
    start = depth = 0
    quoted = False
    for mark in re.finditer(r'(?<!\\)[{}"#]', value) if "#" in value else ():
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        quoted ^= mark[0] == '"' and not depth
        if mark[0] == "#" and not (depth or quoted):
            yield value[start : mark.start()].strip()
            start = mark.end()
    yield value[start:].strip()


def _field_text(name: str, latex: str) -> str:
    if name in _VERBATIM:
        return re.sub(r"\\([_&%#])", r"\1", latex)
    if name in _PEOPLE:
        people = split_multiple_persons_names(latex)
        return SEPARATOR.join(_text(person) for person in people if person != "others")
    return _text(re.sub(" ?--+ ?", "-", latex) if name == "pages" else latex)


def _text(latex: str) -> str:
    parts = _ESCAPED.split(latex) if "\\" in latex else [latex]
    if any("\\" in part for part in parts[::2]):
        return _converted(latex)
    return "".join(
        _MEANINGS.get(part) or part.replace("~", " ").replace("{", "").replace("}", "")
        for part in parts
    )


@lru_cache(maxsize=100_000)
def _converted(latex: str) -> str:
    from pylatexenc.latex2text import LatexNodes2Text

    # In a bibliography a bare % or & is meant as text.
    text = LatexNodes2Text().latex_to_text(re.sub(r"(?<!\\)([%&])", r"\\\1", latex))
    return " ".join(text.split())
