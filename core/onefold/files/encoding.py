"""Turns bytes into text, in the encoding that the user or chardet names."""

import codecs
import re
from itertools import islice

from onefold.errors import InputError

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# The code pages in which spreadsheets save text.
_CODE_PAGES = (
    *(f"cp{page}" for page in (*range(1250, 1258), 850, 874, 932, 949)),
    *("gb18030", "big5", "mac_roman"),
)
# chardet scores only the start of what it is given, so it is given the accents and their context.
_CONTEXT = 32
_ACCENTED = re.compile(rb"(?:[\x80-\xff]++[\0-\x7f]{0,%d}+){1,100}+" % _CONTEXT)
_PASSAGES = 500
# chardet has no notion of which encodings are common, and Western names fit several.
_WESTERN_WEIGHT = 1.6
# The best reading must lead the next by this factor. More would refuse more, and misread fewer.
_LEAD = 1.25
_ADVICE = "save it as UTF-8, or name its encoding with --encoding"


def decode(data: bytes, name: str, given: str | None) -> tuple[str, str]:
    """The text and its encoding. `given` is for data that is not plainly UTF-8 or UTF-16."""
    try:
        if b"\0" not in data:
            return data.decode("utf-8-sig"), "UTF-8"
    except UnicodeDecodeError as error:
        if given is None:
            _refuse_partly_utf8(error, name)
    marked = data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = _detected(data, name) if marked or given is None else given
    try:
        return data.decode(encoding).removeprefix("\ufeff"), encoding
    except UnicodeDecodeError as error:
        place = _place(name, data[: error.start].decode(encoding, "replace"))
        raise InputError(f"{place} is not text in {encoding}; {_ADVICE}") from error


def _refuse_partly_utf8(error: UnicodeDecodeError, name: str) -> None:
    """No one encoding reads such a file. Other text is valid UTF-8 only now and then, by chance."""
    runs = [run[0] for run in islice(re.finditer(rb"[\x80-\xff]+", error.object), _PASSAGES)]
    if 5 * sum(run.decode(errors="ignore").encode() == run for run in runs) > len(runs):
        place = _place(name, error.object[: error.start].decode())
        raise InputError(
            f"{place} is not UTF-8, though other text in the file is; correct the line"
        )


def _detected(data: bytes, name: str) -> str:
    import chardet

    # Only UTF-16 and UTF-32 have zeros, and their text cannot be cut into passages by bytes.
    sample = data if b"\0" in data else _passages(data)
    candidates = _UNICODE + _CODE_PAGES
    guesses = chardet.detect_all(sample, ignore_threshold=True, include_encodings=candidates)
    scores = {
        guess["encoding"] or "UTF-8": guess["confidence"]
        * (_WESTERN_WEIGHT if guess["encoding"] == "Windows-1252" else 1)
        for guess in guesses
    }
    best, *others = sorted(scores, key=scores.__getitem__, reverse=True)
    for rival in (other for other in others if _LEAD * scores[other] > scores[best]):
        _refuse_if_read_otherwise(data, name, best, rival)
    return best


def _passages(data: bytes) -> bytes:
    passages, end = [], 0
    for found in islice(_ACCENTED.finditer(data), _PASSAGES):
        passages.append(data[max(end, found.start() - _CONTEXT) : found.end()])
        end = found.end()
    # Without the padding, a last "é" passes for UTF-8 that was cut short.
    return b"\n".join(passages) + b"\n\n"


def _refuse_if_read_otherwise(data: bytes, name: str, best: str, rival: str) -> None:
    if data.decode(best, "replace") == data.decode(rival, "replace"):
        return
    for word in re.finditer(rb"[A-Za-z]{0,12}[\x80-\xff][A-Za-z\x80-\xff]{0,24}", data):
        one, other = (word[0].decode(encoding, "replace") for encoding in (best, rival))
        if one != other:
            place = _place(name, data[: word.start()].decode(best, "replace"))
            raise InputError(
                f"{place} could say {one!r} in {best}, or {other!r} in {rival}; {_ADVICE}"
            )


def _place(name: str, before: str) -> str:
    line = max(map(before.count, "\n\r")) + 1
    return f"{name}, line {line}"
