"""The demo's live view: each camera's picture in coloured blocks, the lines, and the tower."""

from collections import deque

import cv2
import numpy as np
from numpy.typing import NDArray
from rich.color import Color
from rich.console import Console, Group, RenderableType
from rich.panel import Panel
from rich.segment import Segment, Segments
from rich.style import Style
from rich.table import Table
from rich.text import Text

from edge.annotation import with_zone
from firmware_io.tower.orders import Clear
from sandbox.demo.system import Moment

STATE_STYLES = {"clear": "green", "occupied": "bold yellow", "unknown": "bold magenta"}
STAGE_STYLES = {"alarm": "bold white on red", "information": "yellow", "end": "dim"}
LOG_LINES = 5
OTHER_ROWS = 17


def _blocks(picture: NDArray[np.uint8], columns: int, rows: int) -> Segments:
    """Each character shows two pixels: its upper half and its background."""
    small = (
        cv2.resize(picture, (columns, 2 * rows), interpolation=cv2.INTER_AREA)[..., ::-1] // 8 * 8
    )
    segments = []
    for upper, lower in zip(small[::2].tolist(), small[1::2].tolist(), strict=True):
        for top, bottom in zip(upper, lower, strict=True):
            segments.append(
                Segment("▀", Style.from_color(Color.from_rgb(*top), Color.from_rgb(*bottom)))
            )
        segments.append(Segment.line())
    return Segments(segments)


class TerminalView:
    """Shows what the system reports, never the scenario's truth."""

    def __init__(self, console: Console, provider: str) -> None:
        self._console, self._provider = console, provider
        self._log: deque[Text] = deque([Text()] * LOG_LINES, LOG_LINES)

    def note(self, moment: Moment) -> None:
        """Keep the tower's newest alerts."""
        for alert in moment.changes:
            line = f"{moment.t:5.1f} s  {alert.describe()}"
            self._log.append(Text(line, STAGE_STYLES[alert.stage], no_wrap=True))

    def render(self, moment: Moment) -> RenderableType:
        """The whole screen."""
        title = f"Holdshort, {moment.t:.0f} s: on {self._provider}, lines emulated. Ctrl-C ends it."
        return Group(Text(title, "bold"), self._cameras(moment), self._tower(moment))

    def _cameras(self, moment: Moment) -> Table:
        columns = max(self._console.width // len(moment.cameras) - 4, 8)
        rows = max(min(columns * 9 // 32, self._console.height - OTHER_ROWS), 3)
        panels = []
        for name, camera in moment.cameras.items():
            status = moment.rig.boxes[name].status
            assert camera.frame
            picture = with_zone(camera.frame.picture, camera.watcher, status, captions=False)
            words = " ".join(
                filter(None, [status.state, status.motion, status.direction, status.reason])
            )
            title = Text(f"camera {name}: {words}", STATE_STYLES[status.state])
            panels.append(Panel(_blocks(picture, columns, rows), title=title, width=columns + 4))
        grid = Table.grid()
        grid.add_row(*panels)
        return grid

    def _tower(self, moment: Moment) -> Panel:
        desk, rows = moment.desk, []
        for lines in desk.lines.values():
            row = Text(f"Runway {lines.runway}  ")
            for name, level in (lines.lines | {"output": lines.confirmed}).items():
                row.append(f" {name}={level:d} ", "black on yellow" if level else "dim").append(" ")
            rows.append(row)
        cleared = [
            f"{o.kind} {o.runway} {o.mover}" for o in desk.standing.values() if isinstance(o, Clear)
        ]
        movers = [f"{m.name} {m.activity.value}" for m in moment.rig.central.logic.movers.values()]
        alarms = [
            alert.model_copy(update={"seconds_left": None}).describe()
            for alert in desk.alerts.values()
            if alert.stage == "alarm"
        ]
        rows += [
            Text("Cleared  " + (", ".join(cleared) or "nobody"), no_wrap=True),
            Text("Tracks   " + (", ".join(movers) or "none"), no_wrap=True),
            Text(alarms[0], STAGE_STYLES["alarm"], no_wrap=True)
            if alarms
            else Text("No alarm", "green"),
            Text(),
        ]
        return Panel(Group(*rows, *self._log), title="Tower, over the serial link")
