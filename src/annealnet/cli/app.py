"""`annealnet app`."""

from importlib.util import find_spec
from typing import Annotated

import typer


def app(
    port: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=65535, help="The port to serve on. Default: any free one."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
) -> None:
    """Train, compare and predict in a browser. Your data stay on this computer."""
    if not find_spec("nicegui"):
        raise ValueError('The app needs NiceGUI. In the folder of annealnet, run: pip install ".[app]"')
    from annealnet.app.server import serve

    serve(port or 0, browser, lambda link: typer.echo(f"annealnet is at {link}\nPress Ctrl-C to end it."))
