"""The one kind of error that is shown to people as it stands."""


class Problem(Exception):
    """Something the operator can fix. The text is one line, with no chat text and no secret."""
