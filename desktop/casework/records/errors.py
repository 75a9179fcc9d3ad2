"""The errors that modules raise to each other. Each message can be shown to an analyst as it is."""


class CaseworkError(Exception):
    """The base class of every expected failure."""


class UsageError(CaseworkError):
    """The request itself is wrong, such as an empty question or an unknown name."""


class NotFoundError(CaseworkError):
    """There is no such case, conversation or evidence."""


class SettingsError(CaseworkError):
    """The settings file cannot be read or written."""


class SecretsError(CaseworkError):
    """The operating system's keyring is missing or locked."""


class FileError(CaseworkError):
    """A path cannot be used: it is missing, unreadable, or not an ordinary file."""


class StoreError(CaseworkError):
    """A case cannot be opened or written to."""


class BlockedCopyError(StoreError):
    """Another program removed or blocked a file as soon as the case had written it."""


class DiskFullError(StoreError):
    """The disk has no room for the work. This says nothing about whether a case or a bundle is intact."""


class ConflictError(CaseworkError):
    """The item changed after the writer read it. Nothing was overwritten."""


class BusyError(CaseworkError):
    """A turn cannot start, because another one is already running."""


class DeclinedError(CaseworkError):
    """The analyst refused something that the turn needs."""


class ToolError(CaseworkError):
    """A tool ran and failed."""


class WorkerDiedError(ToolError):
    """A worker process crashed, was killed, or passed its limit of memory."""


class WorkerKilledError(WorkerDiedError):
    """A worker process was ended from outside, which says nothing about the work that it was doing."""


class IndexGoneError(ToolError):
    """A file of a log index could not be read, as when the case's cache has been removed."""


class ProviderError(CaseworkError):
    """The model could not be reached, started or understood."""

    # The HTTP status and the body, if the server answered with an error.
    status = 0
    body = ""


class ContextOverflowError(ProviderError):
    """The request does not fit the model's context window."""

    # The size of the context window in tokens, if the provider gave it.
    window: int | None = None


class DownloadRefusedError(ProviderError):
    """The model hub will not serve this file."""
