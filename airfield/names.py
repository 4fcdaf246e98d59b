"""Names that travel in link keys and serial frames, and so are kept to a safe alphabet."""

import re
from typing import Annotated

from pydantic import AfterValidator


def _identifier(typed: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,31}", typed):
        raise ValueError("use up to 32 letters, digits, dots, hyphens and underscores")
    return typed


def runway_name(typed: str) -> str:
    """Spell a runway or one of its ends the standard way: `9l-27r` is `09L/27R`."""
    # A spreadsheet takes 09 for a number, and may write 9.0.
    ends = [
        re.fullmatch(r"(\d{1,2})(?:[.,]0+|\s?([A-Z]?))", end.strip())
        for end in re.split("[/\u2013-]", typed.upper())
    ]
    if len(ends) > 2 or not all(end and 1 <= int(end[1]) <= 36 for end in ends):
        raise ValueError("not a runway name, such as 09 or 09L/27R")
    return "/".join(f"{int(end[1]):02}{end[2] or ''}" for end in ends if end)


Identifier = Annotated[str, AfterValidator(_identifier)]
RunwayName = Annotated[str, AfterValidator(runway_name)]

# Begins the mover's name in a clearance from a button, which cannot say whom it is for.
PANEL = "PANEL."
