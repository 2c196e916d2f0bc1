"""`logwitness chat`: a question with `--interactive`, so that the logs stay open for follow-ups."""

from logwitness.cli.ask import ask
from logwitness.cli.options import described, new_app

_HELP = described(
    "logwitness chat --compare normal abnormal",
    "logwitness chat --current-logs /var/log/shop --query 'Why is checkout failing?' --output thread.jsonl",
    "logwitness chat --current-logs app.log --format json < questions.txt",
)
_HELP["context_settings"] = _HELP["context_settings"] | {"default_map": {"interactive": True}}
_HELP["help"] = "Answer a question, and then each follow-up that is typed or piped in. /help lists what can be said."

app = new_app()
app.command(**_HELP)(ask)
