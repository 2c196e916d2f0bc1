import pytest
from shop_logs import write_shop

from logwitness.config import Settings
from logwitness.domain.request import Request
from logwitness.investigation import Investigation


@pytest.fixture(scope="package")
def shop(tmp_path_factory):
    """The healthy folder and the incident's."""
    folder = tmp_path_factory.mktemp("shop")
    return str(write_shop(folder / "healthy", healthy=True)), str(write_shop(folder / "incident"))


@pytest.fixture
def settings(tmp_path):
    return Settings(home=tmp_path / "home", feedback=tmp_path / "feedback.toml")


@pytest.fixture
def investigation(shop, settings):
    request = Request(compare=shop, llm="none", classifier="none")
    with Investigation(request, settings, admit=str, may_learn=True) as opened:
        opened.ask("why is checkout failing?")
        yield opened
