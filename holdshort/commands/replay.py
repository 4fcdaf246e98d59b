"""`replay`: the central node over recorded feeds."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from airfield.errors import InputError
from airfield.saving import check_output
from holdshort.groups import app
from holdshort.options import SiteArgument
from holdshort.output import JsonFlag, emit_alert, progress

log = logging.getLogger(__name__)

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


@app.command()
def replay(
    path: SiteArgument,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Recorded feeds.")],
    tracks: Annotated[
        Path | None, typer.Option(help="Write the tracks, as CSV or Parquet.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the tracks and their errors.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Run the tracker and the safety logic over recorded feeds, and print the alerts."""
    from airfield.site import load_site
    from airfield.tables import write_table
    from central.replay import scans
    from firmware_io.feeds.files import read_recordings
    from holdshort.replay_report import Tally, TrackLog

    for output in filter(None, (tracks, plot)):
        check_output(output, path, *files)
    if plot and plot.suffix.lower() not in PLOT_SUFFIXES:
        raise InputError(f"{plot}: name the plot {', '.join(PLOT_SUFFIXES)}")
    site = load_site(path)
    recordings = read_recordings(files, site.reference, site.feeds)
    for warning in recordings.warnings:
        log.warning("%s", warning)
    for source, causes in recordings.skipped.items():
        if causes:
            counts = ", ".join(f"{count} {cause}" for cause, count in causes.items())
            log.info("%s: skipped %s", recordings.names[source], counts)
    if not len(recordings.plots):
        raise InputError(f"{files[0]}: no usable position near the reference point of {path}")
    tally, kept = Tally(), TrackLog()
    with progress("Replaying", len(recordings.plots)) as advance:
        for scan in scans(site, recordings.plots):
            for alert in scan.changes:
                emit_alert(as_json, alert)
            tally.add(scan)
            if tracks or plot:
                kept.add(scan)
            advance(len(scan.plots))
    log.info("%s", tally)
    if tracks:
        write_table(tracks, kept.table())
    if plot:
        kept.plot(site, plot)
