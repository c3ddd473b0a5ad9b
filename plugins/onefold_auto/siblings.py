"""Values that may stand in any of several columns: a home and a mobile phone, or a surname and a
former one."""

from itertools import combinations

import numpy as np
import polars as pl

from onefold.plugin.data import Pairs
from onefold.plugin.fields import Field
from onefold.toolkit.arrays import Flags, Floats, Ints, expand, offsets_of
from onefold.toolkit.components import components
from onefold.toolkit.dictionary import hashed_dictionary
from onefold.toolkit.grouping import grouping
from onefold_auto.layout import Part
from onefold_auto.types import AGREEMENT, VARIANT
from onefold_auto.types.codes import Barcode
from onefold_auto.types.contacts import Email, Phone
from onefold_auto.types.lists import SEPARATOR, Listed, has_lists
from onefold_auto.types.names import GivenName, Surname
from onefold_auto.types.places import Address

# What a value is worth in a sibling column. Relatives lend each other middle and former names.
_WORTH = {Phone: 1, Email: 1, Address: 1, Barcode: 1, Surname: VARIANT, GivenName: AGREEMENT}
# Every two columns of a group are compared.
_MOST_SIBLINGS = 4
# An item that more records hold would join them all in one block.
_MOST_HOLDERS = 12


def sibling_groups(parts: list[Part]) -> list[tuple[list[int], float]]:
    """For each kind of value, the places of its columns, main one first, and its worth.

    Events have none: a call from one phone to another is not the call back.
    """
    if not any(part.role in ("given", "title") for part in parts):
        return []
    groups = []
    for kind, worth in _WORTH.items():
        places = [i for i, part in enumerate(parts) if isinstance(part.field.type, kind)]
        places = [i for i in places if parts[i].field.name == parts[i].origin]
        places = [i for i in places if len(parts[i].field.values)]
        if len(places) > 1:
            places.sort(key=lambda i: _rank(parts[i]))
        if places and (issubclass(kind, Listed) or parts[places[0]].role != "detail"):
            groups.append((places[:_MOST_SIBLINGS], worth))
    return groups


def _rank(part: Part) -> tuple[bool, int, str]:
    return part.role == "detail", int((part.field.codes < 0).sum()), part.field.name


def cross(
    fields: list[Field],
    rarities: list[Floats],
    group: tuple[list[int], float],
    pairs: Pairs,
    similarity: Floats,
    rarity: Floats,
) -> None:
    """Count a value that the records keep in different columns, once, for the main one of the two.
    If they have swapped two values, both columns agree."""
    places, worth = group
    for main, other in combinations(places, 2):
        unmatched = np.flatnonzero((similarity[main] != 1) & (similarity[other] != 1))
        ends = pairs.left[unmatched], pairs.right[unmatched]
        counted = np.zeros(len(unmatched), bool)
        for one, two in (ends, ends[::-1]):
            codes = fields[main].codes[one], fields[other].codes[two]
            shared = _share_an_item(fields[main], fields[other], *codes)
            rare = np.minimum(rarities[main][codes[0]], rarities[other][codes[1]])
            for place, chosen in ((main, shared & ~counted), (other, shared & counted)):
                chosen &= ~(similarity[place, unmatched] >= worth)
                similarity[place, unmatched[chosen]] = worth
                rarity[place, unmatched[chosen]] = rare[chosen]
            counted |= shared


def _share_an_item(one: Field, other: Field, ones: Ints, others: Ints) -> Flags:
    shared: Flags = (ones | others) >= 0
    a, b = ones[shared], others[shared]
    possible = one.text.sketches[a] == other.text.sketches[b]
    if isinstance(one.type, Listed):
        possible |= one.numbers[a] | other.numbers[b]
    shared[shared] = possible
    if possible.any():
        lists = _items(one, ones[shared]).list.set_intersection(_items(other, others[shared]))
        shared[shared] = lists.list.len().to_numpy() > 0
    return shared


def _items(field: Field, codes: Ints) -> pl.Series:
    return field.values.gather(codes).str.split(SEPARATOR)


def item_keys(parts: list[Part]) -> list[Ints]:
    """Blocking keys that records share if they hold one item, in whichever list or column."""
    groups = ([parts[i].field for i in places] for places, _ in sibling_groups(parts))
    return [
        _connected(fields)
        for fields in groups
        if isinstance(fields[0].type, Listed) and (len(fields) > 1 or has_lists(fields[0]))
    ]


def _connected(fields: list[Field]) -> Ints:
    """Each record's connected component, where a shared item is an edge."""
    lists = pl.concat([field.values.str.split(SEPARATOR) for field in fields])
    sizes, items = lists.list.len().to_numpy().astype(int), hashed_dictionary(lists.explode())[1]
    firsts = offsets_of(np.array([len(field.values) for field in fields]))
    filled = [np.flatnonzero(field.codes >= 0) for field in fields]
    values = np.concatenate([f.codes[filled[i]] + firsts[i] for i, f in enumerate(fields)])
    cell, place = expand(sizes[values])
    record, item = np.concatenate(filled)[cell], items[offsets_of(sizes)[values[cell]] + place]
    order = grouping(item)
    record, item = record[order].astype(np.int32), item[order]
    edges = (item[1:] == item[:-1]) & (np.bincount(item)[item[1:]] <= _MOST_HOLDERS)
    return components(record[1:][edges], record[:-1][edges], len(fields[0].codes)).astype(np.int32)
