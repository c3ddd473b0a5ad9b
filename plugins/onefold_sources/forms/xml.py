"""Reads the XML in which the TEL-8 collection transcribes its forms."""

from lxml import etree

from onefold.errors import InputError
from onefold_sources.forms import limits
from onefold_sources.forms.source import Control, Interface, Source


def read_xml(data: bytes, stem: str) -> list[Source]:
    root = _parsed(data)
    sources = root.findall("source") or [root]
    if len(sources) == 1:
        return [_source(sources[0])]
    return [
        _source(element, (element.findtext("srcname") or "").strip()).numbered(stem, number)
        for number, element in enumerate(sources, 1)
    ]


def _parsed(data: bytes) -> etree._Element:
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, load_dtd=False, remove_comments=True
    )
    try:
        root = etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        if "depth in document" in error.msg:
            raise limits.too_deep() from error
        raise InputError(f"not well-formed XML: {error.msg.splitlines()[0]}") from error
    declarations = root.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise InputError("declares XML entities, which are never expanded")
    return root


def _source(element: etree._Element, name: str | None = None) -> Source:
    source = Source(name=name or None)
    for part in element.iter("attr", "domain", "operator", "form", "additional"):
        label = part.get("name") or part.get("label")
        if part.tag in ("form", "additional"):
            source.context.append(label or part.text or "")
            continue
        if label:
            source.labels.append(label)
        if part.tag != "attr" and len(part):
            source.options.append("\n".join([choice.text or "" for choice in part]))
    if not source.labels and element.find(".//attr") is None:
        return Source.unreadable("no form", source.name)
    forms = list(element.iter("form")) or [element]
    source.interfaces = [Interface(fields=[*map(_control, form.iter("attr"))]) for form in forms]
    return source


def _control(attribute: etree._Element) -> Control:
    texts = [choice.text or "" for choice in attribute.iterfind("domain/*")]
    label = attribute.get("name") or attribute.get("label") or ""
    return Control("", "select" if texts else "text", label, "", [(text, text) for text in texts])
