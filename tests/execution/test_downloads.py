"""Each download from the hub names a commit."""

import re

import huggingface_hub
import pytest

from logwitness.config import Settings
from logwitness.errors import UnavailableError
from logwitness.execution.llm import local
from logwitness.memory import encoder

COMMIT = "[0-9a-f]{40}"


@pytest.fixture
def asked(monkeypatch):
    revisions = []

    def download(*_, revision=None, **__):
        revisions.append(revision)
        raise OSError("offline")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return revisions


def test_the_local_model(asked, tmp_path):
    with pytest.raises(UnavailableError, match="could not be downloaded"):
        local._download(tmp_path / "model.gguf", None)
    assert re.fullmatch(COMMIT, str(*asked))


def test_an_embedding_model_at_the_revision_that_the_user_gives(asked):
    with pytest.raises(UnavailableError, match="LOGWITNESS_MEMORY_MODEL"):
        encoder.locate("team/model@v2", download=True)
    assert set(asked) == {"v2"}


def test_every_model_that_is_fetched_by_default():
    from logwitness.execution.models import pinned
    from logwitness.training.swarm.finetuning import MODELS

    for name in (Settings.embedding_model, Settings.memory_model, *MODELS.values()):
        assert re.fullmatch(COMMIT, pinned(name)[1])
