"""Fills a template. Everything in it is escaped, and pictures are part of the page."""

import base64
import io
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from holdshort.reporting.times import clock, duration, moment


def embedded(content: bytes, kind: str) -> str:
    """A `data:` address."""
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def drawn(figure: Figure) -> str:
    """A chart, as the address of an image."""
    picture = io.BytesIO()
    figure.savefig(picture, format="svg", metadata={"Date": None, "Creator": None})
    return embedded(picture.getvalue(), "image/svg+xml")


def render(template: str, **values: object) -> str:
    """The page."""
    environment = Environment(
        loader=PackageLoader("holdshort.reporting", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"clock": clock, "duration": duration, "moment": moment}
    return environment.get_template(template).render(release=version("holdshort"), **values)
