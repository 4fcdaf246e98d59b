"""Tracks that are only some sensor's stray view of a landing or a take-off."""

import math

from central.safety.movers import ALOFT, AT_SPEED, SETTLING_TIME, Mover

BORN_WITHIN = 150.0
OWN_LIFE_AFTER = 3.0


def update_shadows(movers: list[Mover]) -> None:
    """Mark each unnamed track that appears beside an older, fast aircraft, or keeps pace with it.

    One that is then seen to stand or taxi is an object of its own after all.
    """
    fast = [
        mover for mover in movers if mover.activity in (*AT_SPEED, *ALOFT) and not mover.is_shadow
    ]
    for mover in movers:
        if not (mover.is_anonymous and mover.may_fly):
            mover.is_shadow = False
        elif mover.is_shadow:
            is_slow = mover.speed < 12 and mover.unseen_for < 0.5
            mover.is_shadow = not (is_slow and mover.age > OWN_LIFE_AFTER)
        else:
            mover.is_shadow = any(_follows(mover, host) for host in fast if host is not mover)


def _follows(mover: Mover, host: Mover) -> bool:
    if (host.is_anonymous and host.age <= mover.age) or host.speed < 20:
        return False
    keeps_pace = math.hypot(host.vx - mover.vx, host.vy - mover.vy) < 0.5 * host.speed
    is_near = math.hypot(host.x - mover.x, host.y - mover.y) < BORN_WITHIN
    return is_near and (keeps_pace or mover.age < SETTLING_TIME)
