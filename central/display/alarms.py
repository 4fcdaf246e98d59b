"""Which alarms have been acknowledged. Every screen shares this."""

import itertools
import secrets
from collections.abc import Collection, Mapping

from airfield.alerts import AlertKey
from airfield.messages import Alert
from central.display.errands import Alarm

MOST_ENDED = 20


class Alarms:
    """An alarm whose targets change is a new one, as it is for the horn."""

    def __init__(self) -> None:
        self.raised = 0
        self._alarms: dict[AlertKey, Alarm] = {}
        self._silenced: frozenset[AlertKey] = frozenset()
        # An id from before a restart must not acknowledge a new alarm.
        self._ids = map(f"{secrets.token_hex(3)}-{{}}".format, itertools.count(1))

    @property
    def all(self) -> tuple[Alarm, ...]:
        """Those that stand, and those that ended unacknowledged."""
        return tuple(self._alarms.values())

    def update(self, standing: Mapping[AlertKey, Alert], silenced: frozenset[AlertKey]) -> None:
        """Take the standing alerts, and those that were silenced at the circuit."""
        # The circuit's list lags, so only an addition to it can be about the present alarm.
        just_silenced, self._silenced = silenced - self._silenced, silenced
        before, alarms = self._alarms, {}
        for key, alert in standing.items():
            if alert.stage != "alarm":
                continue
            old = before.get(key)
            if old and not old.ended and old.alert.targets == alert.targets:
                alarms[key] = Alarm(old.id, alert, old.acknowledged or key in just_silenced)
            else:
                alarms[key] = Alarm(next(self._ids), alert)
                self.raised += 1
        ended = [
            (key, old._replace(ended=True))
            for key, old in before.items()
            if key not in alarms and not old.acknowledged
        ]
        self._alarms = alarms | dict(ended[:MOST_ENDED])

    def acknowledge(self, ids: Collection[str]) -> list[Alarm]:
        """Returns those of them that were waiting for it."""
        chosen = {k: a for k, a in self._alarms.items() if a.id in ids and not a.acknowledged}
        self._alarms |= {key: alarm._replace(acknowledged=True) for key, alarm in chosen.items()}
        return list(chosen.values())

    def may_silence(self, runway: str | None) -> bool:
        """Whether stopping this runway's horn, or every horn, would hide nothing unseen."""
        return all(
            alarm.acknowledged or alarm.ended or runway not in (None, alarm.alert.runway)
            for alarm in self._alarms.values()
        )
