"""One retrieval and a cited answer, here from the shipped runbooks."""

import logwitness

report = logwitness.diagnose("A pod keeps restarting. What should I check?", mode="rag", domain="knowledge")
for passage in report.background.passages if report.background else ():
    print(passage.id, passage.title)
