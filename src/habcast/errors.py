"""The error that users see."""


class HabcastError(Exception):
    """A problem that the user can fix. The message names the file, place, value and remedy."""


class NoWorkspace(HabcastError):
    """A folder is not in a workspace."""
