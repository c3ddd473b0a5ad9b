"""Reads the search forms of an HTML page. It builds no tree, runs nothing and fetches nothing."""

import re
from collections.abc import Mapping

import chardet
from lxml import etree

from onefold.errors import InputError
from onefold_sources.forms import limits
from onefold_sources.forms.controls import Controls, absolute
from onefold_sources.forms.purpose import Form, search_forms
from onefold_sources.forms.source import Interface, Source

# A browser keeps a form open until its end tag, across table cells, and reads on past </html>.
# The parser does neither, so the one end tag becomes an element and the others are dropped.
_FORM_END = re.compile(r"</form\s*>", re.IGNORECASE)
_PAGE_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_END_MARK = "end-of-form"

_UNSEEN = frozenset({"script", "style", "svg"})
_INLINE = frozenset({"abbr", "b", "big", "em", "font", "i", "nobr", "small", "span", "strong", "u"})
_BUTTONS = frozenset({"submit", "button", "image"})
_DESCRIPTIONS = frozenset({"description", "keywords"})
_ADDRESSES = frozenset({"canonical", "og:url"})
_NOTED = frozenset(
    {"input", "select", "textarea", "option", "label", "form", _END_MARK, "meta", "link", "base"}
)
# Longer text beside a control is prose.
_LABEL_CHARACTERS = 80

Attributes = Mapping[str, str]


def read_page(data: bytes, url: str, name: str | None, encoding: str | None) -> Source:
    """A crawler's page, named by its address unless it has a name. A bad one gets a note."""
    try:
        limits.check_size(len(data))
        (source,) = read_html(data, url or None, encoding)
    except InputError as error:
        source = Source.unreadable(str(error))
    source.name, source.url = name or url or None, url or source.url
    return source


def read_html(data: bytes, url: str | None = None, encoding: str | None = None) -> list[Source]:
    """`url` and `encoding` are what the crawler recorded, if anything."""
    if data.count(b"<") > limits.HTML_TAGS:
        raise InputError(f"more tags than the limit of {limits.HTML_TAGS:,} for one page")
    # Pages come in more encodings than tables do, and many declare theirs.
    if encoding is None:
        encoding = chardet.detect(data, max_bytes=len(data) + 1, prefer_superset=True)["encoding"]
    text = data.decode(encoding or "utf-8", errors="replace")
    page = _Page()
    parser = etree.HTMLParser(target=page, huge_tree=True, encoding="utf-8")
    marked = _FORM_END.sub(f"</form><{_END_MARK}></{_END_MARK}>", _PAGE_END.sub("", text))
    etree.fromstring(marked.encode(errors="replace"), parser)
    # Stray tick boxes are menus and consent banners.
    scripted = page.outside.kinds.keys() - {"checkbox", "radio"}
    source = search_forms([*page.forms, page.outside] if scripted else page.forms)
    source.url = url or absolute(page.address, None)
    if not source.unread:
        source.context += page.about
        source.headings, source.page = page.about, [" ".join(page.prose)[: limits.PAGE_READ]]
        base = absolute(page.base, source.url) or source.url
        for interface in source.interfaces:
            if interface.action is not None:
                target = absolute(interface.action, base) if interface.action else source.url
                interface.action = target or interface.action
    return [source]


class _Page:
    """A parser target that sorts a page's text into its forms.

    `outside` gathers the controls that belong to no form, as on pages driven by scripts. `loose`
    is the last text seen, which labels the next control if one comes before more text does.
    """

    def __init__(self) -> None:
        self.forms: list[Form] = []
        self.form = self.outside = Form(interfaces=[Interface()])
        self.controls = Controls()
        self.address = self.base = ""
        self.prose: list[str] = []
        self.room = limits.PAGE_READ
        self.about: list[str] = []
        self.open: list[str] = []
        self.pieces: list[str] = []
        self.data = self.pieces.append
        self.choices: list[str] = []
        self.loose = ""
        self.ticked = False
        self.within = dict.fromkeys(("a", "button", "label", "select", *_UNSEEN), 0)

    def start(self, tag: str, attributes: Attributes) -> None:
        self.open.append(tag)
        if len(self.open) > limits.HTML_NESTING:
            raise limits.too_deep(limits.HTML_NESTING)
        if tag in _INLINE:
            return
        if self.pieces:
            self._place_text(self.open[-2] if len(self.open) > 1 else "")
        if tag in self.within:
            self.within[tag] += 1
        if tag not in _NOTED:
            return
        self.controls.start(tag, attributes, self.form.interfaces[0], self._caption())
        if tag in ("input", "select", "textarea"):
            self._control(tag, attributes)
        elif tag in ("form", _END_MARK):
            self._switch_form(attributes if tag == "form" else None)
        elif tag == "meta" and attributes.get("name", "").lower() in _DESCRIPTIONS:
            self.about.append(attributes.get("content", ""))
        elif attributes.get("rel", attributes.get("property", "")).lower() in _ADDRESSES:
            self.address = self.address or "".join(_values(attributes, "href", "content")[:1])
        elif tag == "base":
            self.base = self.base or attributes.get("href", "")

    def end(self, tag: str) -> None:
        del self.open[-1:]
        if tag in _INLINE:
            return
        if self.pieces:
            self._place_text(tag)
        if tag in self.within:
            self.within[tag] -= 1
            self.controls.end(tag)
        if tag in ("select", "datalist"):
            self.form.options.append("\n".join(self.choices))
            self.choices = []

    def close(self) -> None:
        self._set_loose("")
        self.controls.close()

    def _caption(self) -> str:
        return self.loose if len(self.loose) <= _LABEL_CHARACTERS else ""

    def _place_text(self, parent: str) -> None:
        text, within = " ".join(self.pieces).strip(), self.within
        self.pieces.clear()
        if not text or within["script"] or within["style"] or within["svg"]:
            return
        self.controls.text(text, self.ticked and len(text) <= _LABEL_CHARACTERS)
        if self.room > 0 and self.form is self.outside and parent not in ("option", "title"):
            self.prose.append(" ".join(text.split()))
            self.room -= len(self.prose[-1]) + 1
        if within["select"] or parent == "option":
            self.choices.append(text)
        elif parent == "title":
            self.about.append(text)
        elif self.ticked and len(text) <= _LABEL_CHARACTERS:
            self.form.options.append(text)
        elif within["label"] or parent == "legend":
            self._set_loose("")
            self.form.labels.append(text)
        elif within["button"]:
            self._button(text)
        elif not within["a"]:
            self._set_loose(text)
        self.ticked = False

    def _set_loose(self, text: str) -> None:
        if self.loose and self.form is not self.outside:
            self.form.context.append(self.loose)
        self.loose = text

    def _switch_form(self, attributes: Attributes | None) -> None:
        self._set_loose("")
        self.ticked = False
        if attributes is None:
            self.form = self.outside
            return
        hints = _values(attributes, "action", "name", "id", "class", "role", "aria-label")
        posts = attributes.get("method", "").lower() == "post"
        interface = Interface(attributes.get("action", "").strip(), "POST" if posts else "GET")
        self.form = Form(hints=hints, posts=posts, interfaces=[interface])
        self.forms.append(self.form)

    def _control(self, tag: str, attributes: Attributes) -> None:
        kind = attributes.get("type", "text").lower() if tag == "input" else tag
        if kind in _BUTTONS:
            self.form.hints += _values(attributes, "name", "src")
            self._button(" ".join(_values(attributes, "value", "alt")))
        elif kind not in ("hidden", "reset"):
            self.form.kinds[kind] += 1
            self.form.controls += _values(attributes, "name") or _values(attributes, "id")
            self.form.labels += _values(attributes, "placeholder", "aria-label", "title")
            self.ticked = kind in ("radio", "checkbox")
            if self._caption():
                self.form.labels.append(self.loose)
                self.loose = ""

    def _button(self, text: str) -> None:
        if self.form is not self.outside:
            self.form.hints.append(text)
            self.form.context.append(text)


def _values(attributes: Attributes, *names: str) -> list[str]:
    return [attributes[name] for name in names if name in attributes]
