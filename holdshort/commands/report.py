"""`report`: one HTML page from a recording."""

from pathlib import Path
from typing import Annotated

import typer

from airfield.errors import InputError
from airfield.saving import check_output, saving
from holdshort.groups import app
from holdshort.output import JsonFlag, emit
from holdshort.reporting.times import FromOption, ToOption, typed_period


@app.command()
def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A recording, or its site file.")],
    event: Annotated[
        str | None, typer.Option(help="One event: its number, a time at which it stood, or last.")
    ] = None,
    start: FromOption = None,
    end: ToOption = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The page.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a page about a period (alerts per movement, availability) or about one event."""
    from holdshort.reporting.replaying import open_recording

    if event is not None and (start or end):
        raise InputError("give either --event, or --from and --to")
    period = typed_period(start, end)
    if output:
        check_output(output, folder)
        if output.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{output}: name the page .html")
    with open_recording(folder) as recording:
        if event is None:
            from holdshort.reporting.period import period_report

            page, facts = period_report(recording, *period)
            name = "period-{from:.10}-to-{to:.10}.html".format_map(facts)
        else:
            from holdshort.reporting.event import event_report, find_incident

            page, facts = event_report(recording, find_incident(recording, event))
            name = "event-{event}-{began:.10}.html".format_map(facts)
    path = output or Path(name)
    with saving(path) as file:
        file.write(page.encode(errors="replace"))
    emit(as_json, facts | {"path": str(path)}, f"wrote {path}")
