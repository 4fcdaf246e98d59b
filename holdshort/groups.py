"""The command tree. Each module in `holdshort.commands` hangs its commands on it."""

import typer

app = typer.Typer(
    help="Warns of runway incursions.",
    add_completion=False,
    rich_markup_mode=None,
    # Locals in a traceback could show a camera's password.
    pretty_exceptions_enable=False,
)
calibrate = typer.Typer(help="Turn a camera's pixels into metres.")
sandbox = typer.Typer(help="Play scenarios through the real logic.")
site = typer.Typer(help="Make and check site files.")
train = typer.Typer(help="Fit a model to your own data. Needs the train extra.")
app.add_typer(site, name="site")
app.add_typer(calibrate, name="calibrate")
app.add_typer(train, name="train")
app.add_typer(sandbox, name="sandbox")
