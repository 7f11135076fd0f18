"""The exceptions that cross layers."""


class AnnotoolError(Exception):
    """A failure that the user can act on. Its text is one sentence with the file and the cause."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""
