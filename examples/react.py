"""The default mode: compare an incident with healthy logs, and print the cause with its line."""

import logwitness

report = logwitness.diagnose("Why is OpenStack unstable?", compare=("normal", "abnormal"))
evidence = {item.id: item for item in report.evidence}
line = evidence[report.findings[0].evidence[0]]
print(report.summary)
print(f"{line.path}:{line.line}: {line.text}")
