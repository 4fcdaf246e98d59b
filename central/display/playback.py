"""Serves a recording with no node behind it."""

import threading
from contextlib import suppress
from pathlib import Path

from airfield.errors import InputError
from central.display.errands import Setting
from central.display.screen import Screen
from central.recording.reader import Recording


def serve_recording(folder: Path, port: int | None = None, open_browser: bool = True) -> None:
    """Log a one-time link to the page, and serve it until Ctrl-C."""
    with Recording(folder) as recording:
        if (span := recording.span()) is None:
            raise InputError(f"{folder}: nothing has been recorded")
        setting = Setting(recording.site_at(span[1]), recording=folder, is_live=False)
    with Screen.for_guest(port, setting) as screen, suppress(KeyboardInterrupt):
        screen.invite(open_browser)
        threading.Event().wait()
