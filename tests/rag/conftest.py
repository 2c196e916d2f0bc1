import shutil

import pytest

from logwitness.config import Settings, load_settings
from logwitness.rag import indexing


@pytest.fixture(scope="session")
def built_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("built")
    indexing.update("knowledge", Settings(home=home))
    return home


@pytest.fixture
def indexed(built_home):
    """The test's own settings, with the shipped runbooks indexed by the real embedding model."""
    settings = load_settings()
    shutil.copytree(built_home, settings.home, dirs_exist_ok=True)
    return settings
