"""Lists a page's controls as a browser would submit them, each with its label and choices."""

from collections.abc import Mapping
from urllib.parse import urljoin, urlsplit

from onefold_sources.forms.source import Control, Interface

_UNSENT = frozenset({"reset", "button", "image"})


def absolute(link: str, base: str | None) -> str | None:
    """The link as a web address, or None if it is blank, of another scheme, or has no base."""
    try:
        joined = urljoin(base or "", link.strip())
        return joined if link.strip() and urlsplit(joined).scheme in ("http", "https") else None
    except ValueError:
        return None


class Controls:
    """Follows the parser's events. A `label` element may stand before, around or after its
    control, so labels are given out when the page closes."""

    def __init__(self) -> None:
        self.labels: dict[str, str] = {}
        # Each control, the ids of the labels that may name it, and its place among the options.
        self.named: list[tuple[Control, tuple[str, str], int | None]] = []
        self.groups: dict[tuple[int, str], Control] = {}
        self.label = ""
        self.menu: Control | None = None
        self.valued = False

    def start(self, tag: str, attributes: Mapping[str, str], form: Interface, caption: str) -> None:
        if tag == "label":
            self.label = attributes.get("for") or f" {len(self.labels)}"
            self.labels.setdefault(self.label, "")
        elif tag == "option" and self.menu:
            self.valued = "value" in attributes
            self.menu.options.append((attributes.get("value", ""), ""))
        elif tag in ("input", "select", "textarea"):
            kind = attributes.get("type", "text").lower() if tag == "input" else tag
            if kind not in _UNSENT and (kind != "submit" or "name" in attributes):
                self._add(kind, attributes, form, caption)

    def end(self, tag: str) -> None:
        if tag == "label":
            self.label = ""
        elif tag == "select":
            self.menu = None

    def text(self, text: str, after_tick: bool) -> None:
        if self.menu:
            if options := self.menu.options:
                text = _spaced(text)
                options[-1] = (options[-1][0] if self.valued else text, text)
        elif self.label:
            self.labels[self.label] = self.labels[self.label] or _spaced(text)
        elif after_tick:
            control = self.named[-1][0]
            control.options[-1] = (control.options[-1][0], _spaced(text))

    def close(self) -> None:
        for control, ids, place in self.named:
            if label := self.labels.get(ids[0]) or self.labels.get(ids[1]):
                if place is None:
                    control.label = label
                else:
                    control.options[place] = (control.options[place][0], label)

    def _add(self, kind: str, attributes: Mapping[str, str], form: Interface, caption: str) -> None:
        name, value = attributes.get("name", ""), attributes.get("value", "")
        if kind in ("hidden", "submit"):
            form.fields.append(Control(name, kind, value=value))
            return
        hints = (attributes.get(key) for key in ("aria-label", "placeholder", "title"))
        control = new = Control(name, kind, _spaced(next(filter(None, hints), caption)), value)
        place = None
        if kind in ("radio", "checkbox"):
            # Boxes of one name are one field.
            control = self.groups.setdefault((id(form), name), new) if name else new
            place, control.value = len(control.options), ""
            control.options.append((value or "on", ""))
        if control is new:
            form.fields.append(new)
        self.menu = new if kind == "select" else None
        self.named.append((control, (attributes.get("id", ""), self.label), place))


def _spaced(text: str) -> str:
    return " ".join(text.split())
