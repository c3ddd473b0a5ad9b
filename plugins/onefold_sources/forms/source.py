"""What a reader finds in one source."""

from dataclasses import dataclass, field
from urllib.parse import unquote

from onefold_sources.forms.limits import SUMMARY


@dataclass
class Control:
    """One field of a form. `options` pairs each choice's value with its text."""

    name: str
    type: str = "text"
    label: str = ""
    value: str = ""
    options: list[tuple[str, str]] = field(default_factory=list)


@dataclass
class Interface:
    """What it takes to submit a form. Lists of attributes give no `action` or `method`."""

    action: str | None = None
    method: str | None = None
    fields: list[Control] = field(default_factory=list)


@dataclass
class Source:
    """The text of a source's search forms, by the part that it plays.

    Each entry of `options` holds all the choices of one control. `headings` and `page` are the
    text around the forms. `name` is set where a file holds several sources, and `note` tells the
    user what was wrong with this one.
    """

    labels: list[str] = field(default_factory=list)
    controls: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)
    context: list[str] = field(default_factory=list)
    headings: list[str] = field(default_factory=list)
    page: list[str] = field(default_factory=list)
    interfaces: list[Interface] = field(default_factory=list)
    url: str | None = None
    name: str | None = None
    note: str | None = None
    unread: bool = False

    @property
    def address(self) -> list[str]:
        return [unquote(self.url)] if self.url else []

    @property
    def summary(self) -> str:
        """What says most of the subject, as running text."""
        texts = (*self.headings, *self.labels, *self.controls, *self.page)
        return ". ".join(text[:SUMMARY] for text in texts[:SUMMARY] if text)[:SUMMARY]

    @staticmethod
    def unreadable(why: str, name: str | None = None) -> Source:
        return Source(name=name, note=plain(why), unread=True)

    def numbered(self, stem: str, number: int) -> Source:
        """Named after its place in its file, unless it has a name."""
        self.name = self.name or f"{plain(stem)}-{number}"
        return self

    def add(self, other: Source) -> None:
        self.labels += other.labels
        self.controls += other.controls
        self.options += other.options
        self.context += other.context
        self.interfaces += other.interfaces


def plain(text: str) -> str:
    """JSON and file names can hold half of a surrogate pair, which is not text."""
    return text if text.isascii() else text.encode(errors="replace").decode()
