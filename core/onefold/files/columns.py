"""Column names: how they are compared, and how they are kept apart."""

import re
from collections import Counter
from collections.abc import Iterable


def plain(name: str) -> str:
    """The same for "First Name", "first_name" and "firstName"."""
    return re.sub(r"[\s_-]+", "", name.casefold()) or name


def distinct(names: Iterable[str | None]) -> list[str]:
    """Trimmed names. One that is missing becomes column_N, and a repeat gets _2, _3 and so on."""
    wanted = [_literal((name or "").strip()) or f"column_{i}" for i, name in enumerate(names, 1)]
    taken, uses, chosen = set(wanted), Counter[str](), []
    for name in wanted:
        uses[name] += 1
        if uses[name] > 1:
            while f"{name}_{uses[name]}" in taken:
                uses[name] += 1
            name = f"{name}_{uses[name]}"
            taken.add(name)
        chosen.append(name)
    return chosen


def _literal(name: str) -> str:
    """polars takes "*" and "^...$" for patterns wherever it meets them."""
    return f"column_{name}" if name == "*" or (name[:1], name[-1:]) == ("^", "$") else name
