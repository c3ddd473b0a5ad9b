"""The names of the keys in Redis. ledger.lua spells those that it changes the same way."""

# Of every key, Celery's too, so that an ACL can confine the service.
PREFIX = "onefold:"

# The two public streams.
INTAKE = "onefold:jobs"
RESULTS = "onefold:results"

# Sorted sets of job ids, by the time of submission. A ready job has a unit that nobody holds.
ALL = "onefold:all"
OPEN = "onefold:open"
READY = "onefold:ready"
# Finished jobs, by the time at which they ended.
ENDED = "onefold:ended"
# The set of open jobs that have been split.
SHARING = "onefold:sharing"

# Sorted sets, by the time at which a member lapses.
LEASES = "onefold:leases"
WORKERS = "onefold:workers"

# Folders of the store: those that retention removes, by last use, and those to remove now.
EXPIRY = "onefold:expiry"
SPENT = "onefold:spent"

# The locations of the stores that have been set up, and every profile that a worker has had.
STORES = "onefold:stores"
PROFILES = "onefold:profiles"

FORMAT = "onefold:format"
LIMITS = "onefold:limits"
TOTALS = "onefold:totals"


def job(job_id: str, part: str = "") -> str:
    return f"onefold:job:{job_id}:{part}" if part else f"onefold:job:{job_id}"


def profile(name: str) -> str:
    return f"onefold:profile:{name}"


def users(folder: str) -> str:
    return f"onefold:users:{folder}"


def lock(folder: str) -> str:
    return f"onefold:lock:{folder}"
