"""Reads the service's named indexes. Jobs make and change them."""

from functools import lru_cache
from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import BaseModel, ConfigDict, Field, JsonValue

from onefold.index.entities import Index
from onefold.index.lookup import MOST_MATCHES, Match
from onefold.index.place import is_index
from onefold.pipeline.explanation import Explanation
from onefold_api.dependencies import RedisQueue
from onefold_workers.confinement import index_key
from onefold_workers.errors import NotFoundError

router = APIRouter(prefix="/indexes/{name}", tags=["indexes"])

_KEPT_OPEN = 8


class Lookup(BaseModel):
    model_config = ConfigDict(extra="forbid")

    record: dict[str, JsonValue] = Field(description="Cells by column. Any may be left out.")
    top: int = Field(5, ge=1, le=MOST_MATCHES)


class IndexStatus(BaseModel):
    generation: int = Field(description="Counts the changes that were committed.")
    rows: int
    entities: int
    columns: dict[str, str] = Field(description="How each was read.")


@lru_cache(_KEPT_OPEN)
def _at(path: str, name: str) -> Index:
    return Index(path, f"the index {name!r}")


def _opened(name: str, queue: RedisQueue) -> Index:
    if not is_index(path := queue.store.place(index_key(name))):
        raise NotFoundError(f"there is no index {name!r}")
    return _at(path, name)


Named = Annotated[Index, Depends(_opened)]


@router.get("")
def status(index: Named) -> IndexStatus:
    """An index's size and columns."""
    return IndexStatus.model_validate(index.reader().snapshot.manifest, from_attributes=True)


@router.post("/match")
def match(lookup: Lookup, index: Named) -> list[Match]:
    """The entities that one record is likeliest to be, with reasons."""
    return index.match(lookup.record, lookup.top)


@router.get("/explanation")
def explanation(one: str, other: str, index: Named) -> Explanation:
    """Why the rows with these ids did or did not match."""
    return index.explain(one, other)


@router.delete("", status_code=204, dependencies=[Depends(_opened)])
def delete(name: str, queue: RedisQueue) -> None:
    """Erase an index."""
    queue.store.remove(index_key(name))
    _at.cache_clear()
