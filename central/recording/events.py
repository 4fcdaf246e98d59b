"""The journal's events, and the alerts and incidents that they add up to."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from airfield.messages import Alert

EventType = Literal[
    "start", "stop", "alert", "action", "order", "clearance", "modes", "lease", "box", "movement"
]
# Alarms on one runway with no more than this between them are one incident.
SAME_INCIDENT = 5.0


class Event(NamedTuple):
    """One row of the journal. docs/recording.md lists the `data` of each type."""

    id: int
    time: float
    type: str
    data: dict[str, Any]

    def describe(self) -> str:
        """One line for a person to read."""
        data = self.data
        match self.type:
            case "start":
                return f"{data['node']} node started, release {data['release']}"
            case "stop":
                return "node stopped"
            case "alert":
                return Alert.model_validate(data).describe()
            case "action":
                return f"{data['who']}: {data['what']}"
            case "order":
                fate = "accepted" if data["accepted"] else f"refused: {data['reason']}"
                return f"{data['source']}: {' '.join(data['words'])} ({fate})"
            case "clearance":
                return "{mover}: {kind} {runway}, {state}".format_map(data)
            case "modes":
                return _modes(data)
            case "lease":
                return "camera {camera}, track {track}: lease {state}".format_map(data)
            case "box":
                words = "camera {camera}: {state}, line {line:d}, second {second:d}; {reason}"
                return words.format_map(data).removesuffix("; ")
            case "movement":
                return "{target}: {movement}, runway {runway}".format_map(data)
        return f"{self.type} {data}"


def _modes(data: dict[str, Any]) -> str:
    parts = [f"low visibility {'on' if data['low_visibility'] else 'off'}"]
    parts += [f"{name} {'closed' if shut else 'open'}" for name, shut in data["closed"].items()]
    return "; ".join(parts + [f"{name} inhibited" for name in data["inhibited"]])


@dataclass
class Spell:
    """One alert from its beginning to its end. `alert` is its first change at its highest stage."""

    run: str
    id: int | None  # of that change's event, unless it came before the period
    alert: Alert
    began: float
    ended: float
    alarmed: float | None = None  # when it became an alarm
    was_cut_short: bool = False  # it stood when the node stopped, or the period ended


def spells_of(run: str, changes: Iterable[tuple[int | None, Alert]], end: float) -> list[Spell]:
    """Follow one run's changes, with their events' ids, up to the time `end`."""
    spells: list[Spell] = []
    standing: dict[object, Spell] = {}
    for number, alert in changes:
        if alert.stage == "end":
            if spell := standing.pop(alert.key, None):
                spell.ended, spell.was_cut_short = alert.time, False
            continue
        if (spell := standing.get(alert.key)) is None:
            spell = Spell(run, number, alert, alert.time, max(end, alert.time), was_cut_short=True)
            standing[alert.key] = spell
            spells.append(spell)
        if alert.stage == "alarm" and spell.alarmed is None:
            spell.id, spell.alert, spell.alarmed = number, alert, alert.time
    return spells


class Incident(NamedTuple):
    """Overlapping alarms on one runway. `id` is that of the event in which the first rose."""

    id: int
    began: float
    ended: float
    runway: str | None
    alerts: tuple[Alert, ...]
    run: str


def incidents_of(spells: Iterable[Spell]) -> list[Incident]:
    """Oldest first."""
    incidents: list[Incident] = []
    newest: dict[tuple[str, str | None], int] = {}
    alarms = [spell for spell in spells if spell.alarmed is not None]
    for spell in sorted(alarms, key=lambda spell: spell.alert.time):
        alert = spell.alert
        index = newest.get((spell.run, alert.runway))
        if index is not None and alert.time <= (last := incidents[index]).ended + SAME_INCIDENT:
            ended, alerts = max(last.ended, spell.ended), (*last.alerts, alert)
            incidents[index] = last._replace(ended=ended, alerts=alerts)
        elif spell.id is not None:
            newest[spell.run, alert.runway] = len(incidents)
            incidents.append(
                Incident(spell.id, alert.time, spell.ended, alert.runway, (alert,), spell.run)
            )
    return incidents


def acknowledgement(incident: Incident, events: Iterable[Event]) -> Event | None:
    """The first order that silenced it, from the tower, a panel or the display."""
    ends = set((incident.runway or "").split("/"))
    for event in events:
        if event.type == "order" and incident.began <= event.time <= incident.ended:
            word, *runway = event.data["words"]
            is_here = all(set(name.split("/")) <= ends for name in runway)
            if word == "SILENCE" and event.data["accepted"] and is_here:
                return event
    return None
