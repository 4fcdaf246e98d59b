"""Results on standard output, as text or as JSON Lines."""

import json
from collections.abc import Mapping
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from airfield.messages import Alert

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON Lines, and nothing else.")]


def emit(as_json: bool, record: Mapping[str, object], text: str) -> None:
    """Print one result, and flush it."""
    print(json.dumps(record, allow_nan=False) if as_json else text, flush=True)


def iso_time(seconds: float) -> str:
    """Unix seconds as ISO 8601, in UTC."""
    moment = datetime.fromtimestamp(seconds, timezone.utc)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def emit_alert(as_json: bool, alert: "Alert") -> None:
    """Print one change in an alert."""
    time = iso_time(alert.time)
    emit(as_json, alert.model_dump() | {"time": time}, f"{time}  {alert.describe()}")
