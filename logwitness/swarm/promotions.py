"""The policies that have been promoted, oldest first. The last one is in use, and rolling back removes it."""

from pathlib import Path

from pydantic import ValidationError

from logwitness.errors import InputError
from logwitness.swarm.policies import POLICY_VERSION, Policy


def current(home: Path) -> Policy:
    """The policy that jurors follow."""
    if not (files := _files(home)):
        return Policy()
    try:
        policy = Policy.model_validate_json(files[-1].read_bytes())
    except (OSError, ValidationError) as error:
        raise InputError(f"{files[-1]} is not a policy: run logwitness swarm rollback") from error
    if policy.version > POLICY_VERSION:
        raise InputError(f"{files[-1]} is from a newer logwitness: upgrade, or run logwitness swarm rollback")
    return policy


def promote(home: Path, policy: Policy) -> Policy:
    """Put a policy in use from the next `watch --swarm` on, and return it with its name."""
    files = _files(home)
    name = f"trained-{int(files[-1].stem[-4:]) + 1 if files else 1:04}"
    path, named = home / "swarm" / "policies" / f"{name}.json", policy.model_copy(update={"name": name})
    path.parent.mkdir(parents=True, exist_ok=True)
    (draft := path.with_suffix(".new")).write_text(named.model_dump_json())
    draft.replace(path)
    return named


def roll_back(home: Path) -> Policy:
    """Go back to the policy before the current one, and return it. The file is kept, under another ending."""
    if not (files := _files(home)):
        raise InputError("the hand-written policy is in use, and there is none before it")
    files[-1].replace(files[-1].with_suffix(".rolled-back"))
    return current(home)


def _files(home: Path) -> list[Path]:
    return sorted((home / "swarm" / "policies").glob("trained-[0-9][0-9][0-9][0-9].json"))
