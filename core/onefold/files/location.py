"""What the text that names an input or an output points at."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal, Self
from urllib.parse import unquote

Kind = Literal["file", "stream", "s3", "sqlite", "postgresql", "unknown"]

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_DATABASES = (".sqlite", ".sqlite3", ".db", ".db3", ".s3db")
_DUCKDB = (".duckdb", ".ddb")
_SCHEMES: dict[str, Kind] = {"s3": "s3", "postgres": "postgresql", "postgresql": "postgresql"}

# What follows a URL's user and password: hosts, then a path, options and a table.
_HOST = r"(?:\[[^\]@]*\]|[^:/?#@,\[]*)(?::\d+)?"
_REST = (
    rf"{_HOST}(?:,{_HOST})*(?:(?:/[^?#@]*)(?:\?\w+=[^#]*)?(?:#.*)?|(?:\?\w+=[^#]*)?(?:#[^@]*)?)\Z"
)
_WITHOUT_PASSWORD = re.compile(rf"[^:]*://(?:[^:/?#]*@)?{_REST}", re.DOTALL)
# People leave the marks in a password unescaped, so it ends at the first @ that the rest can
# follow, or else at the last.
_PASSWORD = re.compile(rf"(://[^:/]*):(.*?(?=@{_REST})|.*)@", re.DOTALL)
_PASSWORD_OPTION = re.compile(r"(?<=[?&])(\w*password)=([^&]*?)(?:&|(?=#[^#&]*\Z)|\Z)", re.I)
_PART = re.compile(
    rf"(.*?(?:{'|'.join(map(re.escape, WORKBOOKS + _DATABASES + _DUCKDB))}))#(.*)", re.I
)


@dataclass(frozen=True)
class Location:
    """`path` holds no password. `part` is the sheet or table named after a #."""

    kind: Kind
    path: str
    part: str | None = None
    secrets: dict[str, str] = field(default_factory=dict, repr=False, compare=False)

    @property
    def is_database(self) -> bool:
        return self.kind in ("sqlite", "postgresql")

    @property
    def is_local(self) -> bool:
        return self.kind in ("file", "sqlite")

    @classmethod
    def parse(cls, text: str) -> Self:
        if text == "-":
            return cls("stream", text)
        url = re.match(r"([a-z][a-z0-9]+)(?:\+\w+)?://", text, re.IGNORECASE)
        if url is None:
            path, part = _with_part(text)
            return cls("sqlite" if path.lower().endswith(_DATABASES) else "file", path, part)
        scheme = url[1].lower()
        if scheme == "sqlite":
            path, _, table = text[url.end() :].removeprefix("/").partition("#")
            return cls("sqlite", path, table or None)
        text, secrets = _without_secrets(f"{scheme}://{text[url.end() :]}")
        kind = _SCHEMES.get(scheme, "unknown")
        if kind == "postgresql":
            path, _, table = text.partition("#")
            # With no slash, libpq would take an @ in the options for the end of a user's name.
            path = re.sub(r"^(\w+://[^/?]*)\?(?=.*@)", r"\1/?", path)
            return cls(kind, path, table or None, secrets)
        return cls(kind, *_with_part(text))


def shown(text: str) -> str:
    """A path or URL as a message, a summary or a log may show it: without its password."""
    return _without_secrets(text)[0] if "://" in text else text


def suffix_of(path: str) -> str:
    """The extension in lower case, seen through compression: ".csv" for "A.CSV.gz"."""
    file = PurePosixPath(path.lower())
    return PurePosixPath(file.stem).suffix if file.suffix in COMPRESSIONS else file.suffix


def _with_part(text: str) -> tuple[str, str | None]:
    found = _PART.fullmatch(text)
    return (found[1], found[2] or None) if found else (text, None)


def _without_secrets(url: str) -> tuple[str, dict[str, str]]:
    secrets = {key.lower(): unquote(value) for key, value in _PASSWORD_OPTION.findall(url)}
    if secrets:
        url = re.sub(r"[?&](?=#|\Z)", "", _PASSWORD_OPTION.sub("", url))
    if _WITHOUT_PASSWORD.match(url) or not (found := _PASSWORD.search(url)):
        return url, secrets
    return _PASSWORD.sub(r"\1@", url), secrets | {"password": unquote(found[2])}
