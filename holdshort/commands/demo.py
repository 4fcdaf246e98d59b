"""`demo`: the whole system on a built-in airfield."""

import logging
from contextlib import closing, suppress
from typing import Annotated

import typer

from airfield.providers import Provider
from holdshort.groups import app
from holdshort.options import DurationOption, ProviderOption
from holdshort.output import JsonFlag, emit_alert

log = logging.getLogger(__name__)

TICKS_PER_REDRAW = 2


@app.command()
def demo(
    headless: Annotated[
        bool, typer.Option("--headless", help="No view; run unpaced, once.")
    ] = False,
    _no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Always so: the view is in the terminal.")
    ] = False,
    duration: DurationOption = None,
    provider: ProviderOption = Provider.AUTO,
    as_json: JsonFlag = False,
) -> None:
    """Run everything on a built-in airfield, and show what reaches the tower."""
    from rich.console import Console
    from rich.live import Live

    log.info("starting; the first run compiles the trackers, which takes up to a minute")
    from models.detector.detector import Detector
    from sandbox.demo.system import run_demo
    from sandbox.demo.terminal import TerminalView

    detector, console = Detector(provider=provider), Console()
    log.info("provider %s; the lines are emulated", detector.provider.value)
    with (
        closing(run_demo(detector, duration, not headless)) as moments,
        suppress(KeyboardInterrupt),
    ):
        if headless or as_json or not console.is_terminal:
            for moment in moments:
                for alert in moment.changes:
                    emit_alert(as_json, alert)
            return
        logging.disable(logging.INFO)
        view = TerminalView(console, detector.provider.value)
        with Live(console=console, auto_refresh=False) as live:
            for tick, moment in enumerate(moments):
                view.note(moment)
                if moment.changes or tick % TICKS_PER_REDRAW == 0:
                    live.update(view.render(moment), refresh=True)
