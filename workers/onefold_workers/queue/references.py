"""Which of the service's own folders a job uses. A folder stays while any listed job uses it."""

import hashlib
import json
import re
from collections.abc import Iterable

from onefold.spec import JobSpec
from onefold_workers.confinement import stored_keys

# An upload, or one output of a job. Other files were put there by users, and are never removed.
_FOLDER = re.compile(r"(uploads/[0-9a-f]{32}|results/[0-9a-f]{16}/[0-9a-f]{8}/\w+)(?:/|\Z)")


def folders_of(keys: Iterable[str | None]) -> list[str]:
    return sorted({found[1] for key in keys if (found := _FOLDER.match(key or ""))})


def inputs_node(spec: JobSpec) -> str:
    """Jobs with the same inputs share review answers, so they all use those through this name."""
    return f"inputs/{hashlib.sha256(json.dumps(spec.inputs).encode()).hexdigest()[:32]}"


def used_by(spec: JobSpec) -> list[str]:
    return [inputs_node(spec), *folders_of(stored_keys(spec))]
