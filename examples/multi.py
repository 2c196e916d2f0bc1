"""The logs say what is happening, and the documents why the pattern is known."""

import logwitness

report = logwitness.diagnose("Why is OpenStack unstable?", compare=("normal", "abnormal"), mode="multi")
print("From the logs:", report.summary)
print("From documents:", report.background.text if report.background else "nothing")
