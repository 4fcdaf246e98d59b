"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from airfield.providers import Provider

SiteArgument = Annotated[Path, typer.Argument(metavar="SITE", help="The site file.")]
DurationOption = Annotated[float | None, typer.Option(min=0, help="Stop after so many seconds.")]
ModelOption = Annotated[
    Path | None,
    typer.Option(help="A detector's folder or ONNX file, in place of the built-in one."),
]
ProviderOption = Annotated[
    Provider,
    typer.Option(case_sensitive=False, help="Where to run the network. auto tries each in turn."),
]
