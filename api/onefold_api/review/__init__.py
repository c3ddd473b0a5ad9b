"""The review page, and the routes that look into a finished job."""

# The most rows of a job that `onefold serve` opens in its own process, unless told otherwise.
REVIEW_ROWS = 2_000_000
