# Copy this to .github/workflows/. When the workflow named below fails, this one's job summary says why.
# Set the repository variable LOGWITNESS_SOURCE to what pip should install, as in git+https://HOST/logwitness@COMMIT.
name: Diagnose a failure

on:
  workflow_run:
    workflows: [CI]
    types: [completed]

# It checks nothing out and runs none of the failed run's code, so it is safe for pull requests from forks.
permissions:
  actions: read

jobs:
  diagnose:
    if: github.event.workflow_run.conclusion == 'failure'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      - name: Install logwitness
        env:
          SOURCE: ${{ vars.LOGWITNESS_SOURCE }}
        run: pip install --quiet "${SOURCE:?set the repository variable LOGWITNESS_SOURCE}"

      - name: Compare each failed job with its last green run
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          ACTIONS: repos/${{ github.repository }}/actions
          RUN: ${{ github.event.workflow_run.id }}
          WORKFLOW: ${{ github.event.workflow_run.workflow_id }}
          BRANCH: ${{ github.event.repository.default_branch }}
        run: |
          green_run=$(gh api -X GET "$ACTIONS/workflows/$WORKFLOW/runs" -f status=success -f branch="$BRANCH" \
            -f per_page=1 | jq -r '.workflow_runs[0].id // empty')
          gh api --paginate "$ACTIONS/runs/$RUN/jobs" | jq '.jobs[] | select(.conclusion == "failure")' > failed.json
          : > green.json
          if [ -n "$green_run" ]; then
            gh api --paginate "$ACTIONS/runs/$green_run/jobs" | jq '.jobs[] | select(.conclusion == "success")' > green.json
          fi
          mkdir -p failed green
          # A summary may have 1 MiB, and the jobs of a matrix mostly fail alike.
          for job in $(jq -rs '.[:5][].id' failed.json); do
            name=$(jq -r --argjson id "$job" 'select(.id == $id).name' failed.json)
            twin=$(jq -rs --arg name "$name" 'map(select(.name == $name))[0].id // empty' green.json)
            file=${name//[^A-Za-z0-9._-]/-}.log
            gh api "$ACTIONS/jobs/$job/logs" > "failed/$file"
            logs=(--current-logs "failed/$file")
            if [ -n "$twin" ] && gh api "$ACTIONS/jobs/$twin/logs" > "green/$file"; then
              logs=(--compare "green/$file" "failed/$file")
            fi
            logwitness "${logs[@]}" --query "Why did this job fail?" --llm none --format markdown >> "$GITHUB_STEP_SUMMARY"
          done
