"""What stands between a source and the filter: repeats, jumps, and learning its noise."""

import math

from models.jit import Record, kernel
from models.motion.dynamics import add_block, forecast, heading, oriented
from models.motion.imm import combine, correct, could_stand, start, step
from models.motion.state import MODES, STANDING

USED, IGNORED, JUMP = range(3)

LATEST_S = 10.0  # a report later than this says nothing of the present
LONGEST_GAP_S = 60.0
_UNKNOWN_SPEED = 40.0
_HARDEST_ACCELERATION = 5.0
_SMALLEST_JUMP = 20.0
_JUMP_LASTS_S = 4.0  # after this, it is the track that was wrong
_FASTEST, _MOST_JUMPS = 100.0, 10  # a far jump is held off for longer, but not for ever
_YOUNG = 4  # reports
_CREEPING = 1.5
_NOISIEST = 100.0
_SLOWEST_PACE_S = 20.0
_REPEAT_LASTS_S = 4.0  # after this, the object has stopped
_FLEETING = 0.25  # of a stated variance; the rest is an offset, which does not shake the velocity


@kernel
def open_stream(stream: Record, sigma: float, jitter: float) -> None:
    """Begin a stream with a guess at its noise, in metres and seconds."""
    stream.t, stream.x, stream.y = -math.inf, math.nan, math.nan
    stream.vx = stream.vy = math.nan
    stream.left_x = stream.left_y = stream.step_x = stream.step_y = stream.pace = 0.0
    stream.used = stream.fresh = stream.jumps = 0
    stream.variance, stream.jitter = sigma * sigma, jitter * jitter
    stream.stated[0] = stream.stated[1] = stream.stated[2] = 0.0


@kernel
def stated_variance(stream: Record) -> float:
    """Per axis, or zero if the source gives none."""
    return float((stream.stated[0] + stream.stated[2]) / 2.0)


@kernel
def begin(
    track: Record, stream: Record, engine: Record, t: float, state: tuple[float, ...]
) -> None:
    """Start the filter at x, y, vx, vy; the velocity may be NaN."""
    x, y, vx, vy = state
    # A reported velocity can be stale, so the next positions may overrule it.
    doubt = 1.0 + 0.01 * (vx * vx + vy * vy)
    if not math.isfinite(doubt):
        vx, vy, doubt = 0.0, 0.0, _UNKNOWN_SPEED**2
    variances = (stream.variance, doubt, engine.first_acceleration**2)
    start(track, engine, t, (x, y, vx, vy), variances)
    stream.used, stream.jumps = stream.used + 1, 0
    if not stream.fresh:
        _note_fresh(stream, t, x, y)


@kernel
def _is_jump(track: Record, stream: Record, dt: float, ex: float, ey: float, slack: float) -> bool:
    """Whether no manoeuvre could explain this residual, or it carries on a jump."""
    if stream.jumps and (ex - stream.jump_x) ** 2 + (ey - stream.jump_y) ** 2 < (ex**2 + ey**2) / 9:
        return True
    ux, uy, speed = heading(track)
    variance = stream.variance + slack + track.position_variance + track.velocity_variance * dt * dt
    variance += _FLEETING * stated_variance(stream)
    reach = _SMALLEST_JUMP + _HARDEST_ACCELERATION * dt * dt / 2.0 + 4.0 * math.sqrt(variance)
    reach = min(reach, _SMALLEST_JUMP + 4.0 * math.sqrt(variance) + _FASTEST * abs(dt))
    mistimed = speed * max(4.0 * math.sqrt(stream.jitter), 1.0)
    along, across = ex * ux + ey * uy, ey * ux - ex * uy
    return bool((along / (reach + mistimed)) ** 2 + (across / reach) ** 2 > 1.0)


@kernel
def _learn_noise(track: Record, stream: Record, engine: Record, ex: float, ey: float) -> None:
    """Online EM, from the residual left after the correction.

    It takes the change since the last residual, or lagging a manoeuvre would pass for noise.
    """
    ex, stream.left_x = (ex - stream.left_x) * math.sqrt(0.5), ex
    ey, stream.left_y = (ey - stream.left_y) * math.sqrt(0.5), ey
    ux, uy, speed = heading(track)
    timing = stream.jitter * speed * speed
    rate = engine.noise_rate + 1.0 / (stream.used + 6.0)
    # The estimate's variance is a mean over both axes; share it out as the noise is shared.
    known = min(track.position_variance / (stream.variance + timing / 2.0), 1.0)
    across = min((ey * ux - ex * uy) ** 2 / stream.variance + known, 5.0) - 1.0
    along = min((ex * ux + ey * uy) ** 2 / (stream.variance + timing) + known, 5.0) - 1.0
    share = timing / (stream.variance + timing)
    stream.variance *= 1.0 + rate * (across + (1.0 - share) * along) / 2.0
    stream.variance = max(stream.variance, engine.least_sigma**2)
    stream.jitter = min(max(stream.jitter * (1.0 + rate * share * along), 1e-4), 1.0)


@kernel
def _is_stale(track: Record, stream: Record, t: float) -> bool:
    """Whether an unchanged position is a feed repeating itself, and not an object at rest."""
    waited = t - stream.t
    if stream.jumps:
        return bool(waited < _SLOWEST_PACE_S)
    speed = heading(track)[2]
    may_move = speed > _CREEPING or (stream.pace > 2.0 and track.updates == 1)
    pace = stream.pace if stream.variance < 10.0**2 else 0.0  # noise gives no velocity to coast on
    lasts = max(_REPEAT_LASTS_S + pace, speed / _HARDEST_ACCELERATION)
    return bool(waited <= 0.0 or (may_move and waited < lasts))


@kernel
def _note_fresh(stream: Record, t: float, x: float, y: float) -> None:
    if stream.fresh:
        stream.pace = min(t - stream.t, 2.0 * stream.pace + 4.0, _SLOWEST_PACE_S)
        # Nothing real goes back and forth, so that is noise, even where the filter could follow.
        reversal = -((x - stream.x) * stream.step_x + (y - stream.y) * stream.step_y) / 2.0
        if reversal > 4.0 * stream.variance:
            stream.variance = min(3.0 * stream.variance, _NOISIEST**2)
        stream.step_x, stream.step_y = x - stream.x, y - stream.y
    stream.t, stream.x, stream.y, stream.fresh = t, x, y, stream.fresh + 1


@kernel
def _doubt_first_report(
    track: Record, stream: Record, engine: Record, vx: float, vy: float
) -> None:
    """The second report shows the velocity, and so how far a mistimed first one may be out."""
    late = stream.jitter * engine.first_lateness
    for mode in range(MODES):
        add_block(track.covariances[mode], 0, 0, (late * vx * vx, late * vx * vy, late * vy * vy))


@kernel
def _reopen_speed(track: Record, dt: float, ex: float, ey: float) -> None:
    """If a new track overshoots far along its own line, blame its speed and not the report."""
    ux, uy, speed = heading(track)
    over, across = -(ex * ux + ey * uy), ey * ux - ex * uy
    excess = over - 10.0 - speed * dt / 4.0
    if excess > 0.0 and 3.0 * abs(across) < over < speed * dt:
        widened = oriented(ux, uy, (2.0 * excess / dt) ** 2, 0.0)
        for mode in range(MODES):
            add_block(track.covariances[mode], 2, 2, widened)
        combine(track)


@kernel
def _is_lost(track: Record, stream: Record, t: float, ex: float, ey: float) -> bool:
    """Count a jump, and say whether it is rather the track that is wrong."""
    reach = math.hypot(ex, ey) * math.hypot(stream.jump_x, stream.jump_y)
    agrees = stream.jumps > 0 and ex * stream.jump_x + ey * stream.jump_y > 0.7 * reach
    if not stream.jumps:
        stream.jump_t = t
    stream.jumps, stream.jump_x, stream.jump_y = stream.jumps + 1, ex, ey
    waits = _JUMP_LASTS_S + (math.hypot(ex, ey) / _FASTEST if stream.jumps < _MOST_JUMPS else 0.0)
    if stream.fresh < 6 and track.updates < 10:
        waits = 0.0  # the track has no better claim than the reports
    return bool((agrees or stream.jumps > 3) and t - max(track.t, stream.jump_t) > waits)


@kernel
def observe(
    track: Record, stream: Record, engine: Record, report: tuple[float, ...], slack: float
) -> int:
    """Offer the filter t, x, y and the source's offset east and north; say what became of it.

    `slack` is the offset's variance.
    """
    t, raw_x, raw_y, east, north = report
    x, y, dt = raw_x - east, raw_y - north, t - track.t
    repeated = raw_x == stream.x and raw_y == stream.y
    if dt < -LATEST_S or (repeated and _is_stale(track, stream, t)):
        return IGNORED
    if not repeated and t >= stream.t:
        _note_fresh(stream, t, raw_x, raw_y)
    ux, uy, speed = heading(track)
    expected = forecast(track, engine, t)
    ex, ey = x - expected[0], y - expected[1]
    lost = dt > LONGEST_GAP_S
    if track.updates <= _YOUNG:
        _reopen_speed(track, dt, ex, ey)
    if repeated and speed <= _CREEPING and not stream.jumps and stream.variance > 5.0**2:
        x, y = track.estimate[0], track.estimate[1]  # it shows rest, and its error counts once
    elif not lost and _is_jump(track, stream, dt, ex, ey, slack):
        lost = _is_lost(track, stream, t, ex, ey)
        if not lost:
            return JUMP
    if lost:
        begin(track, stream, engine, t, (x, y, math.nan, math.nan))
        return USED
    if track.updates == 1 and dt > 0.3:
        _doubt_first_report(track, stream, engine, ex / dt, ey / dt)
    # A wrong timestamp is an error along the track.
    across = stream.variance + slack + stream.jitter * track.velocity_variance
    timing = stream.jitter * speed**2 * (engine.lateness if ex * ux + ey * uy < 0.0 else 1.0)
    xx, xy, yy = oriented(ux, uy, across + timing, across)
    stated = stream.stated
    noise = xx + _FLEETING * stated[0], xy + _FLEETING * stated[1], yy + _FLEETING * stated[2]
    step(track, engine, t, x, y, noise)
    if dt >= 0.0 and slack < 4.0 * stream.variance and not repeated and engine.noise_rate > 0.0:
        _learn_noise(track, stream, engine, x - track.estimate[0], y - track.estimate[1])
    stream.used, stream.jumps = stream.used + 1, 0
    return USED


@kernel
def observe_velocity(
    track: Record, stream: Record, engine: Record, report: tuple[float, float, float], sparse: bool
) -> None:
    """Take a reported t, vx, vy after its position, unless the positions contradict it.

    `sparse` positions cannot: there a velocity stands, unless it merely repeats the last one.
    """
    t, vx, vy = report
    dt, now = t - track.t, track.estimate
    variance = 0.5 + 2e-4 * (vx * vx + vy * vy) + 0.25 * (now[4] ** 2 + now[5] ** 2) + dt * dt
    apart = (vx - now[2] - now[4] * dt) ** 2 + (vy - now[3] - now[5] * dt) ** 2
    stands = sparse and (vx != stream.vx or vy != stream.vy or (vx == 0.0 and vy == 0.0))
    stream.vx, stream.vy = vx, vy
    if stands:
        for mode in range(MODES):
            for axis in (2, 3):
                track.covariances[mode, axis, axis] += apart / 2.0
    if stands or apart < 25.0 * (variance + track.velocity_variance):
        track.modes[STANDING] *= could_stand(vx, vy)
        correct(track, engine, (vx, vy), (variance, 0.0, variance), (0.0, 1.0, dt))
        combine(track)
