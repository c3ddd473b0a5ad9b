"""The names of the keys in Redis. ledger.lua spells those that it changes the same way."""

# The two public streams.
INTAKE = "onefold:jobs"
RESULTS = "onefold:results"

# Sorted sets of job ids, by the time of submission. A ready job has a unit that nobody holds.
ALL = "onefold:all"
OPEN = "onefold:open"
READY = "onefold:ready"
# The set of open jobs that have been split.
SHARING = "onefold:sharing"

# Sorted sets, by the time at which a member lapses.
LEASES = "onefold:leases"
WORKERS = "onefold:workers"

# Folders of the store: those that retention removes, by last use, and those to remove now.
EXPIRY = "onefold:expiry"
SPENT = "onefold:spent"

LIMITS = "onefold:limits"
TOTALS = "onefold:totals"


def job(job_id: str, part: str = "") -> str:
    return f"onefold:job:{job_id}:{part}" if part else f"onefold:job:{job_id}"


def profile(name: str) -> str:
    return f"onefold:profile:{name}"


def tasks(profile_name: str) -> str:
    """Celery's queue for the workers of one profile."""
    return f"onefold:tasks:{profile_name}"
