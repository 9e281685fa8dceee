"""Failures that reach the user as one message, without a traceback."""


class NnlabError(Exception):
    """Its text names the file, the place and the remedy."""


class InputError(NnlabError):
    """A wrong call, config or data file: exit status 2."""


class RunError(NnlabError):
    """Valid input whose run failed, such as a network that diverged: exit status 1."""
