"""The errors that Onefold raises on purpose. Each message is one line, written for the user."""


class OnefoldError(Exception):
    """Base class. Running the same job again would fail the same way."""


class InputError(OnefoldError):
    """A file or frame cannot be used as it is."""


class SpecError(OnefoldError):
    """The job asks for something unknown, or for stages that do not fit together."""


class PluginError(OnefoldError):
    """A plugin failed to load, or broke its contract."""


class OutputError(OnefoldError):
    """The result could not be written."""


def one_line(error: Exception) -> str:
    text = " ".join(str(error).split())
    return text if isinstance(error, PluginError) else f"{type(error).__name__}: {text}"
