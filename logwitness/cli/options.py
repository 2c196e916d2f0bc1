"""What the commands share, so that a flag means the same in each: the options, and the way that help is laid out."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

INPUT, ANSWERING, OUTPUT, ACTING = "Input", "Answering", "Output", "Acting"


class Grouped(TyperCommand):
    """Lists options under their group's name, in plain text: Typer's own panels would triple the time of --help."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                plain = "Arguments" if parameter.param_type_name == "argument" else "Options"
                groups.setdefault(getattr(parameter, "rich_help_panel", None) or plain, []).append(record)
        for name, records in groups.items():
            with formatter.section(name):
                formatter.write_dl(records)


def new_app(help: str | None = None) -> typer.Typer:
    """A command, or with `help` a group of them."""
    return typer.Typer(
        help=help,
        no_args_is_help=help is not None,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings=_CONTEXT,
    )


def described(*examples: str) -> dict[str, Any]:
    """The arguments of `app.command` for grouped help that ends with these examples."""
    epilog = "\b\nExamples:\n" + "\n".join(f"  {example}" for example in examples)
    return {"cls": Grouped, "epilog": epilog, "context_settings": _CONTEXT}


def option(group: str | None, help: str, *names: str, metavar: str | None = None, **more: Any) -> Any:
    """An option in a group. A choice is taken in any letter case."""
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=group, case_sensitive=False, **more)


_CONTEXT = {"help_option_names": ["-h", "--help"], "max_content_width": 110}

Timezone = Annotated[str | None, option(INPUT, "The zone of times that name none.", metavar="ZONE")]
Encoding = Annotated[
    str | None, option(INPUT, "The encoding of logs that are not UTF-8, such as latin-1.", metavar="NAME")
]
Ignore = Annotated[Path | None, option(INPUT, "Known noise, one phrase a line.", metavar="FILE")]
Definitions = Annotated[
    list[Path] | None, option(INPUT, "A TOML file of your own formats and systems. Repeatable.", metavar="FILE")
]
BaselineOffset = Annotated[
    str | None, option(INPUT, "Compare with the same logs this much earlier: 1d, 90m or none.", metavar="TIME")
]
Metrics = Annotated[
    list[str] | None, option(INPUT, "PromQL to look at beside the usual series, or none. Repeatable.", metavar="QUERY")
]
Stores = Annotated[
    list[str] | None, option(INPUT, "A query of a store that callers may use or narrow. Repeatable.", metavar="QUERY")
]
Llm = Annotated[
    str, option(ANSWERING, "auto, none, local, openai, tiny, ollama:NAME, ...; small,large escalates.", metavar="TIER")
]
Classifier = Annotated[str, option(ANSWERING, "The fast path: auto, none, or a trained folder.", metavar="DIR")]
Threshold = Annotated[float, option(ANSWERING, "The probability that settles a case.", metavar="P")]
NoLlm = Annotated[bool, option(ANSWERING, "The same as --llm none.", "--no-llm")]
NoMemory = Annotated[bool, option(ANSWERING, "Do not learn from past incidents.", "--no-memory")]
NoPlanning = Annotated[bool, option(ANSWERING, "Take one fixed action for each class of fault.", "--no-planning")]
Swarm = Annotated[bool, option(ACTING, "Have a jury vote on each block and isolation.", "--swarm")]
Protect = Annotated[
    list[str] | None, option(ACTING, "A name, glob or network that is never acted on. Repeatable.", metavar="TARGET")
]
Seed = Annotated[int, option(INPUT, "The same seed gives the same simulated incidents.", metavar="N")]
Format = Annotated[Literal["text", "json"], option(OUTPUT, "The view.")]
TraceFile = Annotated[Path | None, option(OUTPUT, "Write every step here, as JSON lines.", metavar="FILE")]
Notify = Annotated[
    list[str] | None, option(OUTPUT, "Send the answer to an Apprise URL, such as slack://. Repeatable.", metavar="URL")
]
DashboardUrl = Annotated[
    str | None, option(OUTPUT, "Where people open `serve`, for the link in a message.", metavar="URL")
]
Verbose = Annotated[bool, option(OUTPUT, "Show all evidence, files and steps.", "--verbose", "-v")]
Host = Annotated[str, option(None, "The address to listen on.", metavar="ADDRESS")]
Port = Annotated[int, option(None, "The port to listen on.", metavar="N", min=0, max=65535)]
Roots = Annotated[
    list[Path] | None, option(INPUT, "A folder that callers may read logs from. Repeatable.", metavar="DIR")
]
