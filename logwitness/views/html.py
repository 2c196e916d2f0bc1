"""A report as one HTML file that works offline. It is the dashboard's own report view, with the report inside it."""

import base64
import hashlib
import html
from functools import cache
from importlib.resources import files
from string import Template

from logwitness.domain.report import Report
from logwitness.views import parts
from logwitness.views.text import as_text

_PAGE = Template("""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; img-src data:; $allowed">
<title>$title</title>
<link rel="icon" href="data:,">
$style
</head>
<body>
<div id="root">$fallback</div>
$script
</body>
</html>
""")


def as_html(report: Report) -> str:
    """Where scripts do not run, as in a ticket's preview, the page shows the report as text."""
    script, style = built("app.js").replace("</script", "<\\/script").replace("<!--", "\\x3C!--"), built("app.css")
    data = report.model_dump_json().replace("<", "\\u003c").replace(">", "\\u003e").replace("&", "\\u0026")
    return _PAGE.substitute(
        allowed=f"script-src {_digest(script)}; style-src {_digest(style)}",
        title=html.escape(f"logwitness: {parts.title(report)}"),
        style=f"<style>{style}</style>",
        fallback=f"<pre>{html.escape(as_text(report, verbose=True).plain)}</pre>",
        script=f'<script id="report" type="application/json">{data}</script>\n<script>{script}</script>',
    )


def dashboard() -> str:
    """The page that the server sends."""
    return _PAGE.substitute(
        allowed="script-src 'self'; style-src 'self'; connect-src 'self'",
        title="logwitness",
        style='<link rel="stylesheet" href="app.css">',
        fallback="<noscript>The dashboard needs JavaScript. The API is described at openapi.json.</noscript>",
        script='<script src="app.js"></script>',
    )


@cache
def built(name: str) -> str:
    """A file that `make web` built from web/."""
    return files("logwitness").joinpath(f"views/web/{name}").read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
