"""The site file's `recording` section."""

from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_state_path
from pydantic import Field

from airfield.documents import Section
from airfield.equipment import SitePath

if TYPE_CHECKING:
    from airfield.site import Site


class Recording(Section):
    """Where the central node records, and for how long. Clips' margins are seconds."""

    enabled: bool = True
    folder: SitePath | None = None
    days: int = Field(default=30, ge=1, le=3660)
    keep_free_mb: int = Field(default=500, ge=1)
    clip_before: float = Field(default=15, ge=1, le=60)
    clip_after: float = Field(default=15, ge=1, le=60)


def recording_folder(site: "Site", address: str | None = None) -> Path:
    """Where the node that listens on `address` records: by default, the site's central node."""
    # No two nodes on one computer share a port.
    port = (address or site.link.central).rpartition(":")[2]
    return site.recording.folder or user_state_path("holdshort") / "recordings" / port
