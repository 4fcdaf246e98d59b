"""The ground that must be empty while a runway is in use."""

import shapely

from airfield.layout import Runway
from airfield.site import Site

STRIP_END = 60.0
END_SAFETY_AREA = 90.0


def _standard_area(runway: Runway) -> shapely.Polygon:
    side, end = runway.hold_distance, min(runway.width, runway.hold_distance)
    start, stop = -STRIP_END, runway.length + STRIP_END
    left = [(start - END_SAFETY_AREA, end), (start, end), (start, side)]
    left += [(stop, side), (stop, end), (stop + END_SAFETY_AREA, end)]
    outline = left + [(along, -across) for along, across in reversed(left)]
    return shapely.Polygon([runway.point_at(*corner) for corner in outline])


def protected_area(site: Site, runway: Runway, low_visibility: bool = False) -> shapely.Polygon:
    """A runway's protected area, in metres east and north. Build it once and keep it."""
    if low_visibility and runway.low_visibility_area:
        return shapely.Polygon(runway.low_visibility_area)
    if runway.protected_area:
        return shapely.Polygon(runway.protected_area)
    return _standard_area(runway)
