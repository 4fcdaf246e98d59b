"""Decides which mapped holding positions guard which runway."""

import math
from dataclasses import dataclass

import numpy as np
import shapely

from airfield.importing.maps import Feature
from airfield.importing.routes import Route, TaxiNetwork
from airfield.importing.strips import Points
from airfield.layout import HoldLine, Runway
from airfield.protection import END_LENGTH, WIDEST_STRIP, usual_distance

HALF_LINE = 15.0
# Metres from the centreline. Farther out, a position sequences traffic or guards an approach.
FARTHEST_LINE, FARTHEST_LOW_VISIBILITY_LINE = 165.0, 300.0
SHALLOWEST_ENTRY = math.sin(math.radians(15))
IN_SERIES = 10.0
PARALLEL_SHARE, PARALLEL_CLEARANCE = 0.25, 15.0


@dataclass
class _Guard:
    feature: Feature
    line: shapely.LineString
    runway: Runway
    routes: list[Route]

    @property
    def kind(self) -> str:
        return self.feature.tag("holding_position:type")

    @property
    def distance(self) -> float:
        return abs(self.runway.offsets(self.line.centroid.coords[0][:2])[1])  # type: ignore[arg-type]

    def stands_behind(self, other: "_Guard") -> bool:
        return (
            other.runway is self.runway
            and other.line.distance(self.line) > IN_SERIES
            and any(route.path.intersects(other.line) for route in self.routes[:1])
        )


def _painted_line(points: Points, taxiways: shapely.STRtree, runways: list[Runway]) -> Points:
    """The line's two ends. A position mapped as a point gets a line across its taxiway."""
    if (points[0] != points[-1]).any():
        return points[[0, -1]]
    spot = shapely.Point(points[0])
    nearby = taxiways.query_nearest(spot, max_distance=HALF_LINE)
    if len(nearby):
        taxiway = taxiways.geometries[nearby[0]]
        around = np.clip(taxiway.project(spot) + np.array([-3, 3]), 0, None)
        behind, ahead = shapely.get_coordinates(shapely.line_interpolate_point(taxiway, around))
        across = (ahead - behind)[::-1] * (1, -1)
    else:
        across = np.array(_nearest(runways, spot).direction)
    return np.asarray(points[0] + np.outer((-HALF_LINE, HALF_LINE), across / np.hypot(*across)))


def _nearest(runways: list[Runway], spot: shapely.Point) -> Runway:
    return min(runways, key=lambda runway: spot.distance(shapely.LineString(runway.ends)))


def _crossings(line: shapely.LineString, taxiways: shapely.STRtree) -> list[Points]:
    crossed = taxiways.geometries[taxiways.query(line, "intersects")]
    spots: list[Points] = []
    for spot in shapely.get_coordinates(shapely.intersection(crossed, line)):
        if all(math.dist(spot, other) > HALF_LINE for other in spots):
            spots.append(spot)
    return spots or list(shapely.get_coordinates(line.centroid))


def _guards_its_runway(guard: _Guard) -> bool:
    if guard.distance <= guard.runway.width / 2:
        return False
    if not guard.routes:
        along, _ = guard.runway.offsets((guard.line.centroid.x, guard.line.centroid.y))
        is_alongside = -END_LENGTH <= along <= guard.runway.length + END_LENGTH
        return is_alongside and guard.distance <= WIDEST_STRIP and _faces_runway(guard)
    if guard.kind == "ils":
        return guard.distance <= FARTHEST_LOW_VISIBILITY_LINE
    return guard.distance <= FARTHEST_LINE and (guard.kind == "runway" or _faces_runway(guard))


def _faces_runway(guard: _Guard) -> bool:
    """False for a line across a parallel taxiway, which is an intermediate position."""
    first, last = shapely.get_coordinates(guard.line)
    return bool(abs((last - first) @ guard.runway.direction) > SHALLOWEST_ENTRY * guard.line.length)


def rounded(line: shapely.Geometry, tolerance: float) -> list[list[float]]:
    """A line's points to 0.1 m, less those that move it by under `tolerance` metres."""
    points: list[list[float]] = (
        shapely.get_coordinates(shapely.simplify(line, tolerance)).round(1).tolist()
    )
    return points


def find_hold_lines(
    positions: list[tuple[Feature, Points]],
    taxiways: list[shapely.LineString],
    runways: list[Runway],
) -> list[HoldLine]:
    """The positions that guard a runway, each given to the one that its taxiway reaches first."""
    tree = shapely.STRtree(taxiways)
    network = TaxiNetwork(taxiways, runways) if taxiways else None
    guards = []
    for feature, points in positions:
        if feature.tag("holding_position:type") == "intermediate":
            continue
        line = shapely.LineString(_painted_line(points, tree, runways))
        routes = [r for at in _crossings(line, tree) for r in network.routes(at)] if network else []
        routes.sort(key=lambda route: route.path.length)
        runway = routes[0].runway if routes else _nearest(runways, line.centroid)
        guard = _Guard(feature, line, runway, [r for r in routes if r.runway is runway])
        if line.length >= 1 and _guards_its_runway(guard):
            guards.append(guard)
    everyday = [guard for guard in guards if guard.kind != "ils"]
    lines = [
        HoldLine.model_validate(
            {
                "name": guard.feature.name,
                "runway": guard.runway.name,
                "line": rounded(guard.line, 0),
                "low_visibility": guard.kind == "ils" or any(map(guard.stands_behind, everyday)),
                "routes": [rounded(route.path, 2) for route in guard.routes],
            }
        )
        for guard in guards
    ]
    return sorted(lines, key=lambda line: (line.runway, line.low_visibility, line.name, line.line))


def _parallel_taxiway(runway: Runway, taxiways: list[shapely.LineString]) -> float:
    """The distance within which taxiways run beside a good share of the runway, off its edge."""
    points, line = shapely.get_coordinates(taxiways, return_index=True)
    along, left = np.array(runway.offsets((points[:, 0], points[:, 1])))  # type: ignore[arg-type]
    distance = abs(left[1:] + left[:-1]) / 2
    beside = abs(np.diff(along.clip(0, runway.length))) * (np.diff(line) == 0)
    beside *= (abs(np.diff(left)) < 0.05 * abs(np.diff(along))) & (distance > runway.width / 2 + 5)
    order = np.argsort(distance)
    enough = distance[order][np.cumsum(beside[order]) > PARALLEL_SHARE * runway.length]
    return float(enough.min(initial=math.inf))


def hold_distance(
    runway: Runway, lines: list[HoldLine], taxiways: list[shapely.LineString]
) -> float:
    """As its own hold lines stand; else the standard, kept clear of a close parallel taxiway."""
    own = [line for line in lines if line.runway == runway.name and not line.low_visibility]
    distance = usual_distance(runway, own)
    distance = min(distance, _parallel_taxiway(runway, taxiways) - PARALLEL_CLEARANCE)
    return max(round(distance, 1), runway.width / 2)
