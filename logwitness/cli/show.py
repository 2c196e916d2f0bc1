"""`logwitness show`: the lines of all files as one time line, filtered."""

import re
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from logwitness.cli import options
from logwitness.cli.options import INPUT, OUTPUT, described, new_app, option
from logwitness.domain.request import Request
from logwitness.errors import InputError

if TYPE_CHECKING:
    from logwitness.analysis.query.pages import Explorer
    from logwitness.domain.page import Page
    from logwitness.domain.query import Filter

FILTERS = "Filters"
_LEVELS = ("debug", "info", "warning", "error", "critical")
_AROUND = 21

app = new_app()


@app.command(
    **described(
        "logwitness show /var/log/shop --since 09:25 --level warning",
        "logwitness show /var/log/shop --id req-4c08f524 --format csv",
        "logwitness show --report report.json --around E3",
    )
)
def show(
    logs: Annotated[
        list[str] | None, typer.Argument(help="Files, folders, archives, stores or -.", show_default=False)
    ] = None,
    report: Annotated[Path | None, option(INPUT, "A saved report, for its logs and its ids.", metavar="FILE")] = None,
    around: Annotated[str | None, option(INPUT, "An id in the report, FILE:LINE or a time.", metavar="PLACE")] = None,
    timezone: options.Timezone = None,
    encoding: options.Encoding = None,
    definitions: options.Definitions = None,
    since: Annotated[str | None, option(FILTERS, 'Such as "2026-03-10 09:20" or "09:20".', metavar="TIME")] = None,
    until: Annotated[str | None, option(FILTERS, "The end of the time to show.", metavar="TIME")] = None,
    service: Annotated[list[str] | None, option(FILTERS, "Any of these. Repeatable.", metavar="NAME")] = None,
    level: Annotated[
        Literal["debug", "info", "warning", "error", "critical"] | None, option(FILTERS, "This level or worse.")
    ] = None,
    status: Annotated[list[str] | None, option(FILTERS, "Such as 502 or 5xx. Repeatable.", metavar="CODE")] = None,
    template: Annotated[list[str] | None, option(FILTERS, "Its text or id. Repeatable.", metavar="TEXT")] = None,
    id: Annotated[list[str] | None, option(FILTERS, "A whole token. Repeatable.", "--id", metavar="ID")] = None,
    text: Annotated[list[str] | None, option(FILTERS, "In any letter case. Repeatable.", metavar="TEXT")] = None,
    limit: Annotated[
        int | None, option(OUTPUT, f"How many records. Default: all, or {_AROUND} around.", metavar="N", min=1)
    ] = None,
    format: Annotated[Literal["text", "json", "csv"], option(OUTPUT, "The view; json is one record a line.")] = "text",
) -> None:
    """Print the records of all files in order of time, with secrets hidden."""
    from logwitness.analysis.fetching import is_query
    from logwitness.analysis.opening import open_case
    from logwitness.analysis.query.kinds import Kinds
    from logwitness.analysis.query.pages import Explorer
    from logwitness.cli.progress import progress_bars
    from logwitness.config import load_settings
    from logwitness.domain.query import MOST_ROWS

    request = Request(
        current_logs=tuple(logs or ()), timezone=timezone, encoding=encoding, definitions=tuple(definitions or ())
    )
    # A store is asked for the time to show. Files are read whole, and filtered below.
    fetched = any(map(is_query, request.current_logs))
    request = replace(
        request, baseline_offset="none", since=since if fetched else None, until=until if fetched else None
    )
    request, around = _from_report(request, report, around)
    with ExitStack() as resources:
        with progress_bars() as progress:
            kinds = Kinds(open_case(request, load_settings(), resources, progress))
        explorer = Explorer(kinds)
        filter = _filter(
            since=explorer.moment(since, "--since"),
            until=explorer.moment(until, "--until"),
            services=service or (),
            levels=_LEVELS[_LEVELS.index(level) :] if level else (),
            statuses=[code.lower() for code in status or ()],
            templates=template or (),
            ids=id or (),
            text=text or (),
        )
        focus = _focus(explorer, filter, around) if around else None
        left = limit or (_AROUND if around else sys.maxsize)
        offset = start = max(0, focus - left // 2) if focus is not None else 0
        paths = [file.path for file in kinds.case.incident.files]
        while left and (page := explorer.page(filter, offset, min(left, MOST_ROWS), focus)).lines:
            print_page(page, format, paths, heading=offset == start)
            offset, left = offset + len(page.lines), left - len(page.lines)
        if offset == start:
            typer.echo(explorer.why_empty(filter), err=True)


def print_page(page: "Page", format: str = "text", paths: list[str] | None = None, heading: bool = True) -> None:
    """In text, each record's place leaves out the folder that all `paths` share."""
    from logwitness.analysis.redaction import safe
    from logwitness.cli.answering import print_lines
    from logwitness.views.reply import page_lines
    from logwitness.views.tables import as_csv, page_table

    if format == "json":
        print("\n".join(line.model_dump_json() for line in page.lines))
    elif format == "csv":
        sys.stdout.write(as_csv(page_table(page)).partition("\n")[2] if not heading else as_csv(page_table(page)))
    else:
        paths = paths or [line.path for line in page.lines]
        shared = max(at + 1 for at in range(-1, len(paths[0])) if at < 0 or _share(paths, at))
        print_lines(lambda _: page_lines(page, {path: safe(path[shared:], 200) for path in paths}))


def _share(paths: list[str], at: int) -> bool:
    return paths[0][at] == "/" and all(path.startswith(paths[0][: at + 1]) for path in paths)


def _from_report(request: Request, path: Path | None, around: str | None) -> tuple[Request, str | None]:
    """The report's logs, unless others are given, and the place of the id that it is asked around."""
    from logwitness.cli.saved import cited, reopening
    from logwitness.views.stored import load_reports

    if path is None and re.fullmatch(r"(?i)E\d+", around or ""):
        raise InputError(f"--around {around}: an id belongs to a report; give it with --report")
    if path is None and not request.current_logs:
        raise InputError("name the logs to show, or a saved report with --report")
    if path is None:
        return request, around
    reports = load_reports(path)
    item = cited(reports, around or "")
    if request.current_logs:
        return request, item.place.rpartition("/")[2] if item else around
    return reopening(reports[-1], healthy=False), item.place if item else around


def _focus(explorer: "Explorer", filter: "Filter", around: str) -> int:
    if re.match(r"[\d:./ T+Z-]+$", around):
        return explorer.offset_of(filter, explorer.moment(around, "--around"))
    record = explorer.record(around)
    return explorer.offset_of(filter, record.time, record.file, record.line)


def _filter(**fields: object) -> "Filter":
    from pydantic import ValidationError

    from logwitness.domain.query import Filter

    try:
        return Filter.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"][0] == "statuses":
            raise InputError(f"--status {first['input']}: write a code such as 502, or a class such as 5xx") from error
        raise InputError(f"--{str(first['loc'][0]).removesuffix('s')} needs 1 to 1,000 characters of text") from error
