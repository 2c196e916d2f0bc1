"""`logwitness doctor`: what is ready on this machine, and what to do about the rest."""

import json
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, dataclass
from importlib.util import find_spec

import typer

from logwitness.analysis.redaction import safe
from logwitness.cli import options
from logwitness.cli.options import described, new_app
from logwitness.config import Settings, load_settings
from logwitness.errors import LogwitnessError, UnavailableError, install_command
from logwitness.execution.llm.ladder import Ladder, open_runtime
from logwitness.execution.llm.tiers import models_on_this_machine, parse_tiers
from logwitness.execution.models import models

app = new_app()

# Each extra, what it is for, and the modules that show it to be installed.
_EXTRAS = {
    "fast": ("the DistilBERT fast path", ("onnxruntime", "onnx", "tokenizers", "huggingface_hub")),
    "train": ("logwitness train", ("torch", "transformers")),
    "local": ("--llm local", ("llama_cpp", "huggingface_hub")),
    "anthropic": ("--llm anthropic", ("langchain_anthropic",)),
    "bedrock": ("--llm bedrock", ("langchain_aws",)),
    "rag": ("PDFs and search by meaning", ("llama_index", "faiss", "sentence_transformers", "pypdf")),
    "memory": ("recall of similar incidents", ("faiss", "onnxruntime", "tokenizers", "huggingface_hub")),
    "kubernetes": ("actions on a cluster", ("kubernetes",)),
    "opensearch": ("opensearch://", ("opensearchpy",)),
    "elasticsearch": ("elasticsearch://", ("elasticsearch",)),
    "cloudwatch": ("cloudwatch://", ("boto3",)),
    "docker": ("docker:// and compose://", ("docker",)),
    "ray": ("--engine ray", ("ray",)),
    "plot": ("evaluate --plot", ("matplotlib",)),
    "swarm": ("watch --swarm", ("zmq", "grpc")),
    "learn": ("swarm train and finetune", ("ray", "gymnasium", "torch", "peft")),
    "notify": ("--notify", ("apprise",)),
    "serve": ("the dashboard and the API", ("fastapi", "uvicorn", "python_multipart", "prometheus_client")),
    "mcp": ("logwitness mcp", ("mcp",)),
    "triage": ("triage serve", ("openenv",)),
}


@dataclass(frozen=True)
class Check:
    """One part, whether it is ready, and what it is or how to get it."""

    kind: str
    name: str
    ready: bool
    detail: str


def _tiers(settings: Settings) -> Iterator[Check]:
    with closing(Ladder("auto", settings)) as auto:
        used = [f"uses {runtime.name}" for runtime in auto.runtimes] or ["no LLM is on this machine, so rules answer"]
    yield Check("tier", "auto", not auto.trouble, auto.trouble or safe(used[0]))
    known = models()
    short = {tag for model in known.ollama.values() for tag in (model.tags[0], f"{model.tags[0]}:latest")}
    others = [f"ollama:{model}" for model in models_on_this_machine(settings.ollama_host) if model not in short]
    for name in (*known.ollama, *others, "local", *known.providers):
        try:
            (tier,) = parse_tiers(name, settings) or ()
            with closing(open_runtime(tier, settings, fetch=False)) as runtime:
                model = runtime.name.partition(":")[2] if name in known.providers else tier.model
                trust = "capable" if runtime.capable else "small"
                detail = f"{model}, {trust}, {runtime.context_tokens:,} tokens of context"
                yield Check("tier", safe(name), True, safe(detail))
        except UnavailableError as error:
            yield Check("tier", safe(name), False, str(error))


def _extras() -> Iterator[Check]:
    for extra, (purpose, modules) in _EXTRAS.items():
        ready = all(find_spec(module) for module in modules)
        yield Check("extra", extra, ready, purpose if ready else f"for {purpose}, run {install_command(extra)}")


def _classifier(settings: Settings) -> Check:
    from logwitness.execution.classifier import load

    try:
        load(None, settings.home, download=False)
    except LogwitnessError as error:
        return Check("model", "classifier", False, str(error))
    return Check("model", "classifier", True, "DistilBERT settles clear cases without an LLM")


def _indexes(settings: Settings) -> Iterator[Check]:
    from logwitness.rag.status import status

    for index in status(settings):
        detail = f"{index.detail}: {index.fix}" if index.fix else index.detail
        yield Check("index", index.domain, index.state == "current", safe(detail))


def examine(settings: Settings) -> list[Check]:
    """Every check. None of them downloads anything or sends a log anywhere."""
    return [*_tiers(settings), _classifier(settings), *_extras(), *_indexes(settings)]


@app.command(**described("logwitness doctor"))
def doctor(format: options.Format = "text") -> None:
    """Check each LLM tier, model, extra and index, and say what to do about any that is not ready."""
    checks = examine(load_settings())
    if format == "json":
        typer.echo(json.dumps({"version": 1, "checks": [asdict(check) for check in checks]}, indent=2))
        return
    width = max(len(check.name) for check in checks)
    for check in checks:
        state = typer.style("ready  ", fg="green") if check.ready else typer.style("missing", fg="yellow")
        typer.echo(f"{state}  {check.kind:5}  {check.name:{width}}  {check.detail}")
    typer.echo("\nNothing that is missing is needed to diagnose: the rules work alone.")
