"""Conflicts between a landing or a take-off and one other target."""

import math
from collections.abc import Iterator

from central.safety.forecast import (
    overrun,
    place_after,
    seconds_to,
    seconds_to_threshold,
    stopping_point,
)
from central.safety.movers import ALOFT, ARRIVING, AT_SPEED, Activity, Mover
from central.safety.runways import Course, Strip
from central.safety.table import Finding, Level, Timing

OVERRUN_MARGIN = 200.0
STOPPED_AFTER = 4.0
CROSSING_SPEED = 2.0
CLEAR_BEFORE_THRESHOLD = 10.0
AT_INTERSECTION_WITHIN = 20.0


def finding(
    kind: str, level: Level, strip: Strip | None, seconds: float, *movers: Mover
) -> Finding:
    """A finding about tracks."""
    parties = tuple(sorted(str(mover.id) for mover in movers))
    names = tuple(mover.name for mover in movers)
    return Finding(kind, level, strip.name if strip else None, parties, names, seconds)


def required_spacing(follower: Mover) -> float:
    """The 3,000, 4,500 and 6,000 ft of reduced separation, by approach speed for category."""
    if follower.activity not in ARRIVING or follower.top_speed > 55:
        return 1829
    return 1372 if follower.top_speed > 42 else 914


def is_leaving(other: Mover, strip: Strip, now: float) -> bool:
    """Whether it is off the pavement and on its way out of the protected area."""
    course = strip.courses[0]
    left, drift = course.offsets(other.x, other.y)[1], course.components(other.vx, other.vy)[1]
    if abs(left) < strip.half_width:
        return False
    is_vacating = other.activity is Activity.VACATING and now - other.moved_at < STOPPED_AFTER
    return is_vacating or math.copysign(1, left) * drift > 1


def _occupant_level(
    user: Mover, other: Mover, course: Course, timing: Timing, now: float
) -> Level | None:
    along, left = course.offsets(other.x, other.y)
    forward, drift = course.components(other.vx, other.vy)
    wait = seconds_to_threshold(user)
    if along < user.along or is_leaving(other, course.strip, now):
        return None
    is_committed = user.activity is Activity.ABORTING or user.speed < 0.85 * user.top_speed
    if not wait and is_committed and along > stopping_point(user) + OVERRUN_MARGIN:
        return None
    if (
        other.activity is Activity.VACATING
        and now - other.moved_at < STOPPED_AFTER
        and forward > -1
    ):
        return _spacing_level(
            user, along + forward * wait, timing, 0.6 if user.activity in ARRIVING else 1
        )
    if user.activity is not Activity.APPROACHING:
        return "alarm"
    if abs(drift) > CROSSING_SPEED:
        to_far_edge = course.strip.half_width - math.copysign(1, drift) * left
        if to_far_edge / abs(drift) + CLEAR_BEFORE_THRESHOLD < wait:
            return timing.passing.level(wait)
    return timing.staying.level(wait)


def _spacing_level(
    user: Mover, leader_at: float, timing: Timing, alarm_share: float
) -> Level | None:
    """`leader_at` is where the one ahead will be as `user` crosses the threshold, or is now."""
    wait = seconds_to_threshold(user)
    if not wait and leader_at > stopping_point(user) + OVERRUN_MARGIN:
        return None
    share = (leader_at - place_after(user, wait)) / required_spacing(user)
    if share < alarm_share:
        return timing.staying.level(wait)
    return "information" if share < 0.9 and wait <= timing.passing.information else None


def _at_intersection(user: Mover, other: Mover, timing: Timing) -> Finding | None:
    assert user.course and other.course
    point = user.course.strip.crossings[other.course.strip]
    times = []
    for mover, course in ((user, user.course), (other, other.course)):
        along = course.offsets(*point)[0]
        if not mover.along - 30 < along < stopping_point(mover) + OVERRUN_MARGIN:
            return None
        times.append(seconds_to(mover, along))
    wait = max(seconds_to_threshold(user), seconds_to_threshold(other))
    level = timing.staying.level(wait)
    if not level or abs(times[0] - times[1]) > AT_INTERSECTION_WITHIN:
        return None
    found = finding("intersecting_runways", level, user.course.strip, min(times), user, other)
    return found._replace(also_on=other.course.strip.name)


def _between_users(user: Mover, other: Mover, timing: Timing) -> Finding | None:
    assert user.course and other.course
    strip = user.course.strip
    if other.course.strip is not strip:
        is_first = strip.name < other.course.strip.name
        meets = is_first and other.course.strip in strip.crossings
        return _at_intersection(user, other, timing) if meets else None
    gap = user.course.offsets(other.x, other.y)[0] - user.along
    if gap < 0:
        return None
    if other.course is not user.course:
        level = timing.staying.level(max(seconds_to_threshold(user), seconds_to_threshold(other)))
        if level and user.id < other.id:
            return finding(
                "opposite_direction", level, strip, gap / (user.speed + other.speed), user, other
            )
        return None
    wait = seconds_to_threshold(user)
    is_blocked = user.activity is Activity.ROLLING and other.activity is not Activity.ROLLING
    level = _spacing_level(user, place_after(other, wait), timing, 1 if is_blocked else 0.45)
    return (
        finding("spacing", level, strip, seconds_to(user, other.along), user, other)
        if level
        else None
    )


def track_conflicts(movers: list[Mover], timing: Timing, now: float) -> Iterator[Finding]:
    """Every conflict that the tracks show, whatever has been cleared."""
    for user in movers:
        if user.activity not in AT_SPEED or not user.course:
            continue
        if seconds_to_threshold(user) > timing.staying.information:
            continue
        strip = user.course.strip
        for other in movers:
            if other is user or other.activity in ALOFT:
                continue
            if other.activity in AT_SPEED:
                if found := _between_users(user, other, timing):
                    yield found
                continue
            entry = "alarm" if strip in other.inside else overrun(other, strip)
            if entry and (level := _occupant_level(user, other, user.course, timing, now)):
                kind = "runway_occupied" if strip in other.inside else "hold_line"
                seconds = seconds_to(user, user.course.offsets(other.x, other.y)[0])
                yield finding(
                    kind, level if entry == "alarm" else entry, strip, seconds, user, other
                )
