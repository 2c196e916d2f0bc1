import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from serving import SAMPLE, private_environment, served
from stub_server import stub_server
from watching import until

from logwitness.server.archive import Archive

ASK = {"compare": ["normal", "abnormal"]}
TOKEN = "a-token-of-enough-length"


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    for name in ("root/linked", "tmp", "home"):
        (folder / name).mkdir(parents=True)
    for name in ("root/app.log", "secret.log"):
        (folder / name).write_text("2025-01-01 10:00:00 ERROR No space left on device\n")
    (folder / "root/linked/out.log").symlink_to(folder / "secret.log")
    return folder


@pytest.fixture(scope="module")
def api(place):
    environment = private_environment(place) | {"TMPDIR": str(place / "tmp")}
    with served("--root", place / "root", "--max-upload", 1, env=environment, cwd=place) as client:
        yield client


def test_ask_follow_and_fetch(api):
    asked = api.post("/api/diagnoses", json=ASK)
    path = f"/api/diagnoses/{asked.json()['id']}"
    events = [json.loads(line[6:]) for line in api.get(f"{path}/steps").text.splitlines() if line.startswith("data: ")]
    report = api.get(f"{path}/report").json()
    assert asked.status_code == 202 and events[:-1] == report["steps"] and events[-1]["report"] == report
    assert report["findings"][0]["service"] == "kernel"
    assert "# Diagnosed" in api.get(f"{path}/report?format=markdown").text
    until(lambda: 'logwitness_diagnoses_total{verdict="diagnosed"}' in api.get("/metrics").text)


def test_an_upload_is_deleted_and_its_name_is_no_path(api, place):
    files = [("logs", ("../../shop.log", b"ERROR No space left on device\n")), ("logs", ("shop.log", b"INFO fine\n"))]
    report = api.post("/api/uploads?wait=true", files=files).json()["report"]
    assert sorted(file["path"] for file in report["coverage"]["files"]) == ["logs/(1)/shop.log", "logs/shop.log"]
    assert not list((place / "tmp").glob("logwitness-upload-*"))
    failed = api.post("/api/uploads?wait=true", files={"logs": ("a.png", b"\x89PNG" + bytes(range(256)) * 9)}).json()
    assert failed["status"] == "failed" and "binary" in failed["error"]


def test_kept_logs_are_deleted_on_request_and_the_thread_stays(api, place):
    files = {"logs": ("shop.log", b"2025-01-01 10:00:00 ERROR No space left on device\n")}
    path = "/api/investigations/" + api.post("/api/uploads?wait=true&keep=true", files=files).json()["id"]
    api.post(f"{path}/uploads", files={"logs": ("db.log", b"2025-01-01 10:00:01 INFO =1+1\n")}).raise_for_status()
    assert api.post(f"{path}/questions", json={"query": "add ../secret.log"}).status_code == 400
    assert [line["service"] for line in api.post(f"{path}/lines", json={}).json()["lines"]] == ["shop", "db"]
    assert api.post(f"{path}/lines", json={"around": "E999"}).status_code == 400
    assert api.post(f"{path}/lines", json={"filter": {"since": "0001-01-01T00:00:00+10:00"}}).status_code == 422
    assert list((place / "tmp").glob("logwitness-upload-*"))
    api.post(f"{path}/close")
    assert not list((place / "tmp").glob("logwitness-upload-*"))
    assert api.post(f"{path}/questions", json={"query": "has it recovered?"}).status_code == 409
    assert [reply["said"] for reply in api.get(path).json()["thread"]] == ["what went wrong?", "Add db.log"]
    assert api.delete(path).status_code == 204
    assert api.get(path).status_code == api.get(path.replace("investigations", "diagnoses")).status_code == 404


def test_a_store_of_version_1_opens_and_uploads_go_on_time_even_after_a_kill(home, tmp_path, monkeypatch):
    shutil.copy(Path(__file__).parents[1] / "samples/investigations-v1.sqlite", home / "investigations.sqlite")
    (left := tmp_path / "logwitness-upload-left").mkdir()
    with closing(Archive(home)) as archive:
        archive.note_upload(left, datetime.now(UTC) - timedelta(hours=1))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with served("--workers", 1, "--keep-logs", 0.02) as api:
        (entry,) = api.get("/api/investigations?q=recovered").json()
        first, second = api.get(f"/api/investigations/{entry['id']}").json()["thread"]
        assert api.get(f"/api/diagnoses/{entry['id']}/report").json() == first["report"] and second["report"]["answer"]
        assert "No space left" in api.get(f"/api/investigations/{entry['id']}/note").text
        id = api.post("/api/uploads?wait=true&keep=true", files={"logs": ("a.log", b"INFO fine\n")}).json()["id"]
        until(lambda: not list(tmp_path.glob("logwitness-upload-*")))
        assert api.get(f"/api/investigations/{id}").json()["open_until"] is None


def test_an_upload_over_the_limit_is_refused_even_with_no_length(api):
    assert api.post("/api/uploads", files={"logs": ("a.log", b"x" * 2**21)}).status_code == 413
    start = b'--b\r\nContent-Disposition: form-data; name="logs"; filename="a"\r\n\r\n'
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    assert api.post("/api/uploads", content=iter([start, b"x" * (2**20 + 9)]), headers=headers).status_code == 413


@pytest.mark.parametrize(
    "name", ["../secret.log", "secret.log", "linked", "linked/out.log", "*.log", "-", "journal:", "a\0"]
)
def test_it_reads_only_under_its_roots(api, name):
    assert api.post("/api/diagnoses", json={"current_logs": [name]}).status_code == 400
    assert api.post("/api/diagnoses", json={"current_logs": ["app.log"]}).status_code == 202


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "rebound.example"},
    ],
)
def test_another_site_cannot_drive_it(api, headers):
    assert api.post("/api/plans/1/approve", headers=headers).status_code == 403
    assert api.post("/api/plans/1/approve").status_code == 404


def test_concurrent_diagnoses_lose_and_mix_nothing(api):
    def ask(number):
        files = {"logs": (f"service{number}.log", f"ERROR disk{number}x: No space left on device\n".encode())}
        return api.post("/api/uploads?wait=true", files=files, data={"query": f"why {number}?"}).json()["report"]

    with ThreadPoolExecutor(20) as clients:
        for number, report in enumerate(clients.map(ask, range(200))):
            assert report["question"] == f"why {number}?" and f"disk{number}x" in report["evidence"][0]["text"]


@pytest.mark.parametrize(
    "effort",
    [
        pytest.param(["--phases=fuzzing", "--max-examples=8"], id="a sample of each route"),
        pytest.param(["--max-examples=25"], id="every phase", marks=pytest.mark.slow),
    ],
)
def test_schemathesis_finds_no_server_error(api, tmp_path, effort):
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{api.base_url}openapi.json", "--seed=1"]
    command += ["--checks=not_a_server_error", *effort]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stdout[-3000:]


def test_beyond_loopback_it_needs_a_token(cli):
    status, _, err = cli("serve", "--host", "192.0.2.1")
    assert status == 2 and "LOGWITNESS_TOKEN" in err


def test_an_alert_starts_one_diagnosis_which_is_posted_on(monkeypatch):
    alerts = [{"labels": {"alertname": "ApiErrors"}, "startsAt": "2026-03-10T09:28:00Z"}, {"status": "resolved"}]
    with stub_server({"/hook": (200, {})}) as (url, received):
        monkeypatch.setenv("LOGWITNESS_WEBHOOK_URL", f"{url}/hook")
        monkeypatch.setenv("LOGWITNESS_TOKEN", TOKEN)
        with served("--alert-logs", "abnormal", "--alert-baseline", "normal", "--workers", 1) as api:
            assert [api.get(path).status_code for path in ("/health", "/metrics", "/api/incidents")] == [200, 401, 401]
            api.headers["Authorization"] = f"Bearer {TOKEN}"
            (first,), (again,) = (api.post("/api/alertmanager", json={"alerts": alerts}).json() for _ in range(2))
            until(lambda: api.get(f"/api/diagnoses/{first['id']}").json()["webhook"] == "sent")
    ((_, posted),) = received
    assert first["id"] == again["id"] == posted["id"] and posted["text"].startswith("Diagnosed: kernel")


def test_the_cause_is_on_the_time_line_among_many_louder_services(api):
    lines = "".join(f"2026-03-10 09:{n // 6:02}:{n % 6}0 WARN cache miss for key {n}\n" for n in range(240)).encode()
    files = [(side, (f"loud-{letter}.log", lines)) for letter in "abcdefghijkl" for side in ("logs", "baseline")]
    for side, name in (("logs", "abnormal"), ("baseline", "normal")):
        files += [(side, (path.name, path.read_bytes())) for path in (SAMPLE / name).iterdir()]
    report = api.post("/api/uploads?wait=true", files=files).json()["report"]
    shown = [one["service"] for one in report["timeline"]["services"]]
    assert report["findings"][0]["service"] == shown[-1] == "kernel" and len(shown) == 10
