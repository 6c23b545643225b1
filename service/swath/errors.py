"""The errors that swath raises on purpose. Each message is written for the user."""


class SwathError(Exception):
    """Base of every error whose message can be shown as it is."""


class InputError(SwathError, ValueError):
    """A frame, pose, option or file cannot be used."""


class TooLargeError(InputError):
    """An input is past a stated limit."""


class ModelError(SwathError):
    """A model file cannot be loaded, or it failed on a batch."""


class BackendError(SwathError):
    """The backend that was asked for cannot run here."""


class ServerError(SwathError):
    """A server cannot be started or reached, or it did not answer in time."""


class LateError(ServerError):
    """A frame was not started, since its result would have come after its deadline."""
