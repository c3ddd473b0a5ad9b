"""Texts as sentence-transformers embeddings."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from onefold.errors import SpecError
from onefold.toolkit import embedding_cache as cache
from onefold.toolkit.arrays import Floats
from onefold.toolkit.neural import device

_MOST_TOKENS = 128
_BATCH = 64
# Texts embedded between two writes to the cache, so that an interrupted run loses little.
_CHUNK = 10_000


def embed(texts: Sequence[str], model: str, cached: bool) -> Floats:
    """A unit vector for each text, in float16. The model loads only if some text is new."""
    precision = _precision()
    maker = f"{model}\0{_modified(model)}\0{precision}\0{_MOST_TOKENS}\0"
    keys = {text: hashlib.sha256((maker + text).encode()).digest() for text in set(texts)}
    vectors = cache.recall(list(keys.values())) if cached else {}
    new = sorted((text for text in keys if keys[text] not in vectors), key=lambda t: (len(t), t))
    encoder = _load(model, precision) if new else None
    for start in range(0, len(new), _CHUNK):
        made = {keys[text]: row for text, row in _encoded(encoder, new[start : start + _CHUNK])}
        vectors |= made
        if cached:
            cache.remember(made)
    joined = bytearray().join(vectors[keys[text]] for text in texts)
    return np.frombuffer(joined, np.float16).reshape(len(texts), -1)


def _precision() -> str:
    """bfloat16 is several times as fast on a CPU that has it, and far slower on any other."""
    import torch

    native = device() == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
    return "bfloat16" if native else "float32"


def _modified(model: str) -> int:
    """A model in a folder may be trained further under the same name."""
    files = Path(model).rglob("*") if Path(model).is_dir() else ()
    return max((file.stat().st_mtime_ns for file in files), default=0)


def _load(model: str, precision: str) -> Any:
    from sentence_transformers import SentenceTransformer
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()  # type: ignore[no-untyped-call]
    settings = {"dtype": precision, "use_safetensors": True}
    try:
        encoder = SentenceTransformer(model, device=device(), model_kwargs=settings)
    except Exception as error:
        reason = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
        raise SpecError(f"cannot load the pretrained model {model!r}: {reason}") from error
    encoder.max_seq_length = min(encoder.max_seq_length or _MOST_TOKENS, _MOST_TOKENS)
    return encoder


def _encoded(encoder: Any, texts: list[str]) -> Iterator[tuple[str, bytes]]:
    """Batches are of one length in tokens. Padding would cost time, and would round a text's
    vector differently for each company that it is in."""
    tokens = encoder.tokenizer(texts, truncation=True, max_length=encoder.max_seq_length)
    by_length = sorted(zip(map(len, tokens["input_ids"]), texts, strict=True))
    for _, alike in groupby(by_length, key=lambda item: item[0]):
        batch = [text for _, text in alike]
        rows = encoder.encode(batch, batch_size=_BATCH, show_progress_bar=False).astype(np.float32)
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        yield from zip(batch, (row.tobytes() for row in rows.astype(np.float16)), strict=True)
