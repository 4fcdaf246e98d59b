"""The site file's `interfaces` section."""

from airfield.documents import Section


class Interfaces(Section):
    """Standard outputs for other people's equipment."""
