"""Suggestions for mistyped names."""

from collections.abc import Iterable


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The end of a sentence that names the nearest choice; empty if none is near."""
    from difflib import get_close_matches  # Only a failing run pays for the import.

    nearest = get_close_matches(word, sorted(choices), n=1)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""
