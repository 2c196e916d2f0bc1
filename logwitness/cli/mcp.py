"""`logwitness mcp`: read-only tools for a coding agent."""

from importlib.util import find_spec
from pathlib import Path

from logwitness.cli import options
from logwitness.cli.options import described, new_app
from logwitness.config import load_settings
from logwitness.errors import missing_extra

app = new_app()


@app.command(**described("logwitness mcp --root /var/log --root ."))
def mcp(
    root: options.Roots = None,
    store: options.Stores = None,
    metric: options.Metrics = None,
    timezone: options.Timezone = None,
    ignore: options.Ignore = None,
    definitions: options.Definitions = None,
    llm: options.Llm = "none",
    classifier: options.Classifier = "auto",
) -> None:
    """Serve read-only tools to a coding agent on stdin and stdout. Without --root it reads the working folder."""
    if not find_spec("mcp"):
        raise missing_extra("mcp", "logwitness mcp")
    from logwitness.cli.listening import answering
    from logwitness.server.mcp import create_server
    from logwitness.server.roots import Roots

    settings = load_settings()
    request = answering(settings, llm, classifier, timezone, ignore, definitions, metric)
    create_server(settings, Roots(root or [Path()], settings, store or ()), request).run()
