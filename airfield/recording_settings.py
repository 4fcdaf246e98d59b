"""The site file's `recording` section."""

from airfield.documents import Section


class Recording(Section):
    """Where the central node records, and for how long."""
