"""The one exception that bad input raises."""


class SurrogateError(ValueError):
    """Bad input. The message names the cause and the remedy."""
