"""The bare model, with no evidence. Give a tier as the argument, such as `tiny` or `openai`."""

import sys

import logwitness

report = logwitness.diagnose(
    "What does exit code 137 mean?", mode="single", llm=sys.argv[1] if sys.argv[1:] else "auto"
)
print(report.summary)
print(report.background.text if report.background else "")
