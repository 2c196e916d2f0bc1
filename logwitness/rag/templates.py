"""What is embedded of a log set: each template once, however many lines it has."""

from logwitness.analysis.redaction import safe
from logwitness.analysis.scan.logset import LogSet
from logwitness.analysis.scan.templates import group


def templates_of(logs: LogSet) -> dict[str, list[str]]:
    """Each redacted template, with the shapes that it stands for."""
    shapes = logs.shapes.select("shape", "pattern").unique(maintain_order=True)
    # Redact first: grouping can mask the word that gives a secret away.
    templates = group([safe(pattern) for pattern in shapes["pattern"]])
    found: dict[str, list[str]] = {}
    for shape, template in zip(shapes["shape"], templates, strict=True):
        if template.strip():
            found.setdefault(template, []).append(shape)
    return found
