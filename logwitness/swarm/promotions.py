"""The policies that have been promoted, oldest first. The last one is in use, and rolling back removes it."""

from pathlib import Path

from pydantic import ValidationError

from logwitness.errors import InputError
from logwitness.swarm.policies import POLICY_VERSION, Policy


def current(home: Path) -> Policy:
    """The policy that jurors follow."""
    return _read(files[-1], "run logwitness swarm rollback") if (files := _files(home)) else Policy()


def named(path: Path) -> Policy:
    """The policy in a file that `swarm train --output` wrote."""
    return _read(path, "change LOGWITNESS_JURY_POLICY").model_copy(update={"name": path.stem})


def _read(path: Path, remedy: str) -> Policy:
    try:
        policy = Policy.model_validate_json(path.read_bytes())
    except (OSError, ValidationError) as error:
        raise InputError(f"{path} is not a policy: {remedy}") from error
    if policy.version > POLICY_VERSION:
        raise InputError(f"{path} is from a newer logwitness: upgrade, or {remedy}")
    return policy


def promote(home: Path, policy: Policy) -> Policy:
    """Put a policy in use from the next `watch --swarm` on, and return it with its name."""
    files = _files(home)
    name = f"trained-{int(files[-1].stem[-4:]) + 1 if files else 1:04}"
    path, promoted = home / "swarm" / "policies" / f"{name}.json", policy.model_copy(update={"name": name})
    path.parent.mkdir(parents=True, exist_ok=True)
    (draft := path.with_suffix(".new")).write_text(promoted.model_dump_json())
    draft.replace(path)
    return promoted


def roll_back(home: Path) -> Policy:
    """Go back to the policy before the current one, and return it. The file is kept, under another ending."""
    if not (files := _files(home)):
        raise InputError("the hand-written policy is in use, and there is none before it")
    files[-1].replace(files[-1].with_suffix(".rolled-back"))
    return current(home)


def _files(home: Path) -> list[Path]:
    return sorted((home / "swarm" / "policies").glob("trained-[0-9][0-9][0-9][0-9].json"))
