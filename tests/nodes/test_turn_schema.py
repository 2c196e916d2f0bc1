"""What a model may write on a turn. It fills any string that has no limit until it is cut off in mid-object."""

import re

import pytest
from scripted import Scripted, ask


def first_actions(context_tokens):
    model = Scripted(context_tokens=context_tokens)
    ask([model], compare=("normal", "abnormal"))
    actions = (action["properties"] for action in model.schemas[0]["properties"]["action"]["anyOf"])
    return {fields["tool"]["enum"][0]: fields for fields in actions}


@pytest.mark.parametrize("context_tokens", [2048, 8192, 128_000])
def test_every_field_has_a_limit(context_tokens):
    actions = first_actions(context_tokens)
    assert {"search", "context", "diagnose"} <= set(actions)
    open_ended = [
        f"{name}.{key}"
        for name, fields in actions.items()
        for key, field in fields.items()
        if not {"enum", "maxLength", "maximum"} & set(field.get("items", field))
        or ("items" in field and "maxItems" not in field)
    ]
    assert open_ended == []


def test_a_tiny_model_picks_the_id_for_a_tool_from_a_list():
    ids = first_actions(2048)["context"]["id"]["enum"]
    assert ids and all(re.fullmatch(r"E\d+", id) for id in ids)
