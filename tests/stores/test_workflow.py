"""The example workflow's script, with a stand-in for GitHub's command line."""

import json
import os
import subprocess
import sys
from pathlib import Path

import yaml

WORKFLOW = yaml.safe_load((Path(__file__).parents[2] / "examples/diagnose-failure.yml").read_text())
NAME = "test (3.12, $HOME)"
USUAL = "##[group]Run make\n##[endgroup]\nerror: cache is cold\n"


def test_the_summary_has_the_failed_job_against_its_last_green_run(tmp_path):
    def jobs(*listed):
        return json.dumps({"jobs": [dict(zip(("id", "name", "conclusion"), job, strict=True)) for job in listed]})

    answers = {
        "workflows/5/runs": json.dumps({"workflow_runs": [{"id": 1}]}),
        "runs/1/jobs": jobs((10, "lint", "success"), (11, NAME, "success")),
        "runs/2/jobs": jobs((20, "lint", "success"), (21, NAME, "failure")),
        "jobs/11/logs": USUAL,
        "jobs/21/logs": f"{USUAL}cp: No space left on device\n##[error]Process completed with exit code 1.\n",
    }
    for path, body in answers.items():
        (tmp_path / "api" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "api" / path).write_text(body)
    programs = {
        "gh": 'for word; do case $word in api/*) exec cat "$word";; esac; done',
        "logwitness": f'exec {sys.executable} -m logwitness "$@"',
    }
    for name, script in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    given = {"ACTIONS": "api", "RUN": "2", "WORKFLOW": "5", "BRANCH": "main", "GITHUB_STEP_SUMMARY": "summary.md"}
    environment = os.environ | given | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    script = WORKFLOW["jobs"]["diagnose"]["steps"][-1]["run"]
    subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=tmp_path, env=environment, check=True)
    summary = (tmp_path / "summary.md").read_text()
    assert summary.count("**Question:**") == 1 and "No space left" in summary and "green/test--3.12" in summary
