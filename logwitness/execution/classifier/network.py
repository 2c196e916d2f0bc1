"""The exported network, run by ONNX Runtime in this process or in a child.

The child runs this file as a script, so it imports nothing from the package.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

# Time grows with length. A longer message keeps its start (what failed) and its end (the root error).
MAX_TOKENS = 48
# One message is too short to share among threads, so each thread takes messages of its own.
_MOST_THREADS = 4


class NetworkError(Exception):
    """The files cannot be loaded, or the child has ended."""


class Files(NamedTuple):
    """The two parts of an export."""

    graph: Path
    tokenizer: Path


class Network(Protocol):
    def run(self, messages: Sequence[str]) -> list[bytes]:
        """For each normalised message, its logits and then its vector, as 32-bit floats."""


def token_ids(tokenizer: Any, words: str) -> list[int]:
    """The model's input for a normalised message."""
    ids: list[int] = tokenizer.encode(words).ids
    return ids if len(ids) <= MAX_TOKENS else ids[: MAX_TOKENS // 2] + ids[-MAX_TOKENS // 2 :]


class Loaded:
    """The network in this process. One instance may be shared by threads."""

    def __init__(self, files: Files) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # The graph is already written in fused operators.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(files.graph, options, ["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(str(files.tokenizer))
        except Exception as error:  # Neither library has a narrower base class for a file that it cannot load.
            raise NetworkError from error

    def run(self, messages: Sequence[str]) -> list[bytes]:
        with ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as threads:
            return list(threads.map(self._one, messages))

    def _one(self, words: str) -> bytes:
        outputs = self._session.run(None, {"ids": token_ids(self._tokenizer, words)})
        return b"".join(output.tobytes() for output in outputs)


class Child:
    """The network in a process of its own, which loads it on another core while this one goes on. For one thread."""

    def __init__(self, files: Files) -> None:
        self.files = files
        command = [sys.executable, "-P", __file__, *map(str, files)]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)

    def run(self, messages: Sequence[str]) -> list[bytes]:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump(list(messages), self._process.stdin)
            self._process.stdin.flush()
            outputs: list[bytes] = pickle.load(self._process.stdout)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError) as error:
            raise NetworkError from error
        return outputs

    def close(self) -> None:
        """End the child, which holds nothing that must be saved."""
        with suppress(OSError), self._process:
            self._process.kill()


def _serve(files: Files) -> None:
    """Answer the parent until it closes the pipe, as it does even if it is killed."""
    # NumPy does no arithmetic here, and its idle threads would spin on the core that the parent needs.
    os.putenv("OPENBLAS_NUM_THREADS", "1")
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as answers, suppress(EOFError):
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What a library prints is no answer.
        network = Loaded(files)
        while True:
            pickle.dump(network.run(pickle.load(sys.stdin.buffer)), answers)
            answers.flush()


if __name__ == "__main__":
    _serve(Files(*map(Path, sys.argv[1:])))
