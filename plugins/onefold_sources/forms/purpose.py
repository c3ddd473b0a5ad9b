"""Tells a page's search forms from its login, newsletter and contact forms."""

import re
from collections import Counter
from dataclasses import dataclass, field

from onefold_sources.forms.source import Source

_SEARCH = re.compile(
    r"search|find|query|look.?up|filter|such|recherch|busca|cerca|zoek|szukaj|поиск|найти"
    r"|搜|查[询詢找]|[检檢検]索|검색",
)
_PERSONAL = re.compile(
    r"mail|newsletter|subscri|sign.?(in|up|on)|log.?(in|on)|passw|regist(er|ration)|user.?name"
    r"|comment|feedback|cart|basket|checkout|登[录錄陆]|注册|註冊|[订訂][阅閱]|邮箱|郵箱",
)
# Inputs that a search has no use for.
_PERSONAL_KINDS = ("password", "email", "file", "textarea")


@dataclass
class Form(Source):
    """`kinds` counts its controls by type, and `hints` holds its action, buttons and the like."""

    kinds: Counter[str] = field(default_factory=Counter)
    hints: list[str] = field(default_factory=list)
    posts: bool = False

    def searchiness(self) -> float:
        """Above zero for a form that queries something."""
        hints = " ".join([*self.hints, *self.controls]).lower()
        searching = bool(self.kinds["search"] or _SEARCH.search(hints))
        personal = bool(_PERSONAL.search(f"{hints} {' '.join(self.labels).lower()}"))
        choices = self.kinds["select"] + self.kinds["date"]
        return (
            0.75
            + 2.5 * searching
            + 0.25 * min(choices, 4)
            - 0.5 * self.posts
            - 4 * (not self.kinds)
            - 2 * personal
            - 2 * sum(kind in self.kinds for kind in _PERSONAL_KINDS)
        )


def search_forms(forms: list[Form]) -> Source:
    """All the forms that search, as one source; with none, the likeliest form and a note."""
    scored = [(form.searchiness(), form) for form in forms]
    if not scored:
        return Source.unreadable("no form")
    source = Source()
    if not (chosen := [form for score, form in scored if score > 0]):
        chosen, source.note = [max(scored, key=lambda pair: pair[0])[1]], "no search form"
    for form in chosen:
        source.add(form)
    return source
