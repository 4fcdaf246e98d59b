"""What the circuit tells the tower, and how a notice is spelled in a frame."""

from typing import Literal

from airfield.messages import Alert, Clearance, Record, RunwayLines
from firmware_io.tower.channel import RefusedError, Words
from firmware_io.tower.orders import Closed, LowVisibility

MOST_TARGETS = 12

Fate = Literal["standing", "used", "cancelled", "expired"]


class ClearanceNotice(Record):
    """A clearance has begun or ended."""

    state: Fate
    clearance: Clearance


Notice = Alert | RunwayLines | ClearanceNotice | Closed | LowVisibility


def notice_words(notice: Notice) -> tuple[tuple[object, ...], Words]:
    """A notice's subject, and its words."""
    if isinstance(notice, Closed | LowVisibility):
        return notice.subject(), notice.words()
    if isinstance(notice, RunwayLines):
        levels = " ".join(f"{name}={level:d}" for name, level in notice.lines.items())
        outputs = f"{notice.output:d}", f"{notice.confirmed:d}"
        return ("LINES", notice.runway), ("LINES", notice.runway, *outputs, levels)
    if isinstance(notice, ClearanceNotice):
        kind, runway, mover = notice.clearance.kind, notice.clearance.runway, notice.clearance.mover
        return ("CLEARANCE", runway, mover), ("CLEARANCE", notice.state, kind, runway, mover)
    seconds = "" if notice.seconds_left is None else f"{notice.seconds_left:.0f}"
    targets = " ".join(target.replace(" ", "_") for target in notice.targets[:MOST_TARGETS])
    where = notice.runway or "", notice.subject
    return notice.key, ("ALERT", notice.stage, notice.kind, *where, targets, seconds, notice.detail)


def parse_notice(words: Words, time: float) -> Notice:
    """The inverse of `notice_words`. Fields that a later version adds are ignored."""
    try:
        match words:
            case ("LINES", runway, output, confirmed, levels, *_):
                lines = dict(level.split("=") for level in levels.split())
                fields = {"runway": runway, "output": output, "confirmed": confirmed}
                return RunwayLines.model_validate(fields | {"lines": lines})
            case ("CLEARANCE", state, kind, runway, mover, *_):
                clearance = {"kind": kind, "runway": runway, "mover": mover}
                return ClearanceNotice.model_validate({"state": state, "clearance": clearance})
            case ("CLOSED", runway, on, *_):
                return Closed.model_validate({"runway": runway, "on": on})
            case ("LOWVIS", on, *_):
                return LowVisibility.model_validate({"on": on})
            case ("ALERT", stage, kind, runway, subject, targets, seconds, detail, *_):
                return Alert.model_validate(
                    {"time": time, "stage": stage, "kind": kind, "runway": runway or None}
                    | {"subject": subject, "targets": targets.split(), "detail": detail}
                    | {"seconds_left": seconds or None}
                )
    except ValueError:
        raise RefusedError("a field cannot be read") from None
    raise RefusedError("unknown type, or too few fields")
