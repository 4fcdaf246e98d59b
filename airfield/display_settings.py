"""The site file's `display` section."""

from airfield.documents import Section


class Display(Section):
    """Where the central node serves its page and its API."""
