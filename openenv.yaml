spec_version: 1
name: logwitness-triage
version: 0.1.0
type: space
runtime: fastapi
app: logwitness.triage.server:create_app
port: 7860
validation:
  reward:
    range: [0.0, 1.0]
    oracle_tolerance: 0.0
    floor_margin: 0.1
  resources:
    cpu: 1.0
    memory_mb: 1024
    disk_mb: 2048
    episode_timeout_s: 120.0
  capabilities:
    verifier:
      kind: reward_channel
  types:
    tags: [logs, incident-response]
