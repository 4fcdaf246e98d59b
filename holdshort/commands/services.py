"""`edge`, `circuit` and `central`: the three services."""

import signal
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from airfield.errors import InputError
from airfield.saving import check_output
from holdshort.groups import app
from holdshort.options import DurationOption, SiteArgument
from holdshort.output import JsonFlag, StatusPrinter, emit_alert

Pass = TypeVar("Pass")


def _until_stopped(
    passes: Generator[Pass, None, None], duration: float | None
) -> Iterator[tuple[float, Pass]]:
    """Yield seconds running and each pass, until the time is up or a signal asks for an end."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    began = None
    with closing(passes):
        for result in passes:
            began = began or time.monotonic()
            if signals or (duration is not None and time.monotonic() - began > duration):
                return
            yield time.monotonic() - began, result


@app.command()
def edge(
    path: SiteArgument,
    camera: Annotated[str, typer.Option(help="The camera's id in the site file.")],
    duration: DurationOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Run one camera's box."""
    from airfield.site import load_site
    from edge.service import run_box
    from models.detector.detector import Detector

    site = load_site(path)
    chosen = next((entry for entry in site.cameras if entry.id.lower() == camera.lower()), None)
    if chosen is None:
        known = ", ".join(entry.id for entry in site.cameras) or "none"
        raise InputError(f"{path}: cameras: there is no camera {camera}; the site has {known}")
    detector = Detector(chosen.model, chosen.provider)
    pins = "wired" if chosen.gpio else "emulated"
    printer = StatusPrinter(as_json, camera=chosen.id, provider=detector.provider.value, pins=pins)
    for t, status in _until_stopped(run_box(site, chosen, detector), duration):
        printer.show(t, status)


@app.command()
def circuit(
    path: SiteArgument,
    verilog: Annotated[Path | None, typer.Option(help="Write the netlist, and exit.")] = None,
    wiring: Annotated[Path | None, typer.Option(help="Write the wiring table, and exit.")] = None,
    duration: DurationOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Run the half-adder circuit and the tower's serial link."""
    from airfield.site import load_site
    from firmware_io.circuit.export import write_verilog, write_wiring
    from firmware_io.circuit.service import run_circuit

    site = load_site(path)
    for target, write in ((verilog, write_verilog), (wiring, write_wiring)):
        if target:
            check_output(target, path)
            write(site, target)
    if not (verilog or wiring):
        for _, changes in _until_stopped(run_circuit(site), duration):
            for alert in changes:
                emit_alert(as_json, alert)


@app.command()
def central(path: SiteArgument, duration: DurationOption = None, as_json: JsonFlag = False) -> None:
    """Run the central node: tracks, safety logic, leases and lights."""
    from airfield.site import load_site
    from central.service import run_central

    for _, changes in _until_stopped(run_central(load_site(path)), duration):
        for alert in changes:
            emit_alert(as_json, alert)
