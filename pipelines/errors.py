class ReplydeskError(Exception):
    """Something that the user can mend. The message is one clear sentence, shown as it is."""


class ModelUnavailableError(ReplydeskError):
    """A model cannot be fetched, loaded or reached."""
