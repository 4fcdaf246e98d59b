"""Turns the alerts that stand at each moment into a stream of changes."""

from collections.abc import Iterable

from airfield.messages import LONGEST_TEXT, Alert

AlertKey = tuple[str, str | None, str]


def fault(kind: str, subject: str, cause: str, time: float) -> Alert:
    """An alert that some equipment has failed."""
    detail = cause[:LONGEST_TEXT]
    return Alert(time=time, kind=kind, stage="information", subject=subject, detail=detail)


class AlertBoard:
    """Remembers what stands. A countdown alone is not a change."""

    def __init__(self) -> None:
        self.standing: dict[AlertKey, Alert] = {}

    def update(self, alerts: Iterable[Alert], time: float) -> list[Alert]:
        """Replace the standing alerts. Returns those that began, changed or ended."""
        before, self.standing = self.standing, {alert.key: alert for alert in alerts}
        changes = [
            alert.model_copy(update={"time": time})
            for key, alert in self.standing.items()
            if (old := before.get(key)) is None
            or (old.stage, old.targets, old.detail) != (alert.stage, alert.targets, alert.detail)
        ]
        return changes + [
            old.ended(time) for key, old in before.items() if key not in self.standing
        ]
