import subprocess
import sys

CHECK = """
import sys
from pydantic import BaseModel
from logwitness.graph.loading import load_graph

load_graph()
assert "logwitness.graph.running" in sys.modules
assert "langgraph_sdk.client" not in sys.modules
assert "defer_build" not in BaseModel.model_config

from langgraph_sdk import get_client
from langsmith.types import Run
from langchain_core.messages import AIMessage

assert callable(get_client) and isinstance(Run, type)
assert AIMessage(content="x").model_dump()["content"] == "x"
"""


def test_what_is_put_off_still_works_when_it_is_needed():
    done = subprocess.run([sys.executable, "-c", CHECK], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
