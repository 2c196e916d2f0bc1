"""Real parts for tests, on loopback: Ollama and llama-server from conda-forge, serving SmolLM2, and Chromium.

They live in `.rigs/` (or the folder named by LOGWITNESS_RIGS) and are installed on first use. A machine that cannot
install them fails the tests that need them; nothing is skipped.

    python tests/rigs.py 360M     # prints the path of a GGUF, for `--llm local:PATH`
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path

FOLDER = Path(os.environ.get("LOGWITNESS_RIGS") or Path(__file__).parent.parent / ".rigs")
# Each gets a prefix of its own: side by side, Ollama loads llama.cpp's libggml and crashes.
PACKAGES = {
    "ollama": "ollama=0.24.0=cpu*",
    "llama.cpp": "llama.cpp=*=cpu*",
    "kubernetes": "kubernetes-server=1.34.3 etcd",
    "opensearch": "opensearch=3.5.0",
    "prometheus": "prometheus=2.34.0",
}
QUANTISATION = {"135M": "Q8_0", "360M": "Q8_0", "1.7B": "Q4_K_M"}
OLLAMA_MODEL = "smollm2-test"
START_SECONDS = 120
CHATML = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"


class RigError(RuntimeError):
    """A real part could not be installed or started."""


def run(*command, **options):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, check=False, **options)
    if done.returncode:
        raise RigError(f"{' '.join(map(str, command))} failed:\n{(done.stdout + done.stderr)[-2000:]}")
    return done.stdout


def program(name):
    """The path of a package's own program, of `etcd` or `kube-apiserver`, or of one of llama.cpp's."""
    others = {"etcd": "kubernetes", "kube-apiserver": "kubernetes"}
    package = name if name in PACKAGES else others.get(name, "llama.cpp")
    prefix = FOLDER / package
    if not (prefix / "bin" / name).exists():
        installer = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        if not installer:
            raise RigError(
                "These tests run real servers from conda-forge. Put micromamba, mamba or conda on "
                f"PATH, or put {name} in {prefix / 'bin'}."
            )
        run(
            installer,
            "create",
            "-y",
            "-q",
            "-p",
            prefix,
            "--override-channels",
            "-c",
            "conda-forge",
            *PACKAGES[package].split(),
        )
    return prefix / "bin" / name


def chromium():
    """The browser on PATH. Where the tests run as root on Debian, it is installed if it is missing."""
    names = ("chromium", "chromium-browser", "google-chrome")
    if not any(map(shutil.which, names)) and shutil.which("apt-get") and os.geteuid() == 0:
        run("apt-get", "update", "-q")
        run("apt-get", "install", "-y", "-q", "chromium", env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"})
    if not (found := next(filter(None, map(shutil.which, names)), None)):
        raise RigError("These tests drive a real browser. Install Chromium, as with: sudo apt-get install chromium")
    return found


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def is_ready(port, path):
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        connection.request("GET", path)
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()


@contextmanager
def serving(command, port, path, environment=None, seconds=START_SECONDS):
    with tempfile.TemporaryFile() as log:
        server = subprocess.Popen([str(part) for part in command], env=environment, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + seconds
            while not is_ready(port, path):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RigError(f"{command[0]} did not start:\n{log.read()[-2000:].decode(errors='replace')}")
                time.sleep(0.1)
            yield
        finally:
            server.terminate()
            try:
                server.wait(20)
            except subprocess.TimeoutExpired:
                server.kill()
                server.wait()


class Ollama:
    """A running Ollama with a store of its own."""

    def __init__(self, port, home):
        self.host = f"http://127.0.0.1:{port}"
        self.home = home
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "OLLAMA_MODELS": str(home / "models"),
            "OLLAMA_HOST": self.host,
            "OLLAMA_NO_CLOUD": "1",
        }

    def command(self, *arguments):
        return run(program("ollama"), *arguments, env=self.environment)

    def create(self, name, source):
        # One thread: with more threads than free cores, llama.cpp is many times slower.
        modelfile = self.home / "Modelfile"
        modelfile.write_text(f'FROM {source}\nTEMPLATE """{CHATML}"""\nPARAMETER num_thread 1\n')
        self.command("create", name, "-f", modelfile)


@contextmanager
def empty_ollama():
    with tempfile.TemporaryDirectory() as home:
        port = free_port()
        server = Ollama(port, Path(home))
        with serving([program("ollama"), "serve"], port, "/api/tags", server.environment):
            yield server


def gguf(size="135M"):
    """SmolLM2-Instruct as a GGUF file: converted by Ollama, quantised by llama.cpp, and kept."""
    target = FOLDER / "models" / f"smollm2-{size.lower()}.gguf"
    if not target.exists():
        from huggingface_hub import snapshot_download

        wanted = ["config.json", "*token*.json", "model.safetensors"]
        snapshot = Path(snapshot_download(f"HuggingFaceTB/SmolLM2-{size}-Instruct", allow_patterns=wanted))
        target.parent.mkdir(parents=True, exist_ok=True)
        with empty_ollama() as server:
            # Ollama does not follow the links that the hub's cache is made of.
            server.create("imported", shutil.copytree(snapshot, server.home / "weights"))
            blob = max((server.home / "models/blobs").iterdir(), key=is_gguf)
            partial = target.with_suffix(f".{os.getpid()}")
            run(program("llama-quantize"), blob, partial, QUANTISATION[size], 1)
            partial.rename(target)
    return target


def is_gguf(path):
    with path.open("rb") as file:
        return file.read(4) == b"GGUF"


@contextmanager
def ollama(size="135M"):
    """Ollama, holding SmolLM2 as `OLLAMA_MODEL`."""
    weights = gguf(size)
    with empty_ollama() as server:
        server.create(OLLAMA_MODEL, weights.resolve())
        yield server


@contextmanager
def llama_server(size="135M", context=4096, key=None):
    """llama-server with SmolLM2. Yields the value for OPENAI_BASE_URL."""
    port = free_port()
    command = [program("llama-server"), "-m", gguf(size), "--host", "127.0.0.1", "--port", port, "-c", context]
    command += ["-t", 1, "-tb", 1, "-np", 1, "--chat-template", "chatml", *(["--api-key", key] if key else [])]
    with serving(command, port, "/health", {"MKL_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}):
        yield f"http://127.0.0.1:{port}/v1"


if __name__ == "__main__":
    print(gguf(*sys.argv[1:]))
