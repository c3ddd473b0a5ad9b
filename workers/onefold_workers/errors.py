"""The errors of the service."""

from onefold.errors import OnefoldError


class UnavailableError(OnefoldError):
    """Redis or the store did not do what was asked. Unlike other errors, this one may pass."""


class NotFoundError(OnefoldError):
    """There is no such job or file, or retention has removed it."""


class ConflictError(OnefoldError):
    """The request does not fit what the queue already holds."""


class QueueFullError(OnefoldError):
    """The queue holds as many open jobs as it may."""


class TooLargeError(OnefoldError):
    """A spec or an upload is past its limit."""


class JobError(OnefoldError):
    """A job failed or was cancelled."""
