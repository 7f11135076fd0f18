import os
import shutil
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from annotool.errors import AnnotoolError, Cancelled
from annotool.features.encoders.download import bytes_downloaded, download_folder
from annotool.features.encoders.prepare import prepare
from annotool.features.encoders.published import DINOV2, WEIGHTS
from annotool.features.encoders.runtime import Tower
from annotool.progress import silent
from tests.features.encoders import tiny

PART = 100_000
PAGES = {"login page": b"<html>", "endless page": b"<html>" * 20_000}
WHOLE = {*PAGES, "ignores the range"}


class Hub(BaseHTTPRequestHandler):
    """Serves one model. The server's `troubles` are what happens to its weights, in turn."""

    def do_GET(self):
        server, name = self.server, self.path.rpartition("/")[2]
        server.requests.append((self.path, self.headers))
        trouble = server.troubles.pop(0) if name == WEIGHTS and server.troubles else None
        if trouble == "hangs up":
            return
        start = 0 if trouble in WHOLE else int(self.headers.get("Range", "bytes=0-")[6:-1])
        content = (server.folder / name).read_bytes()[start:]
        content = content[::-1] if trouble == "garbles" else PAGES.get(trouble, content)
        self.send_response(trouble if isinstance(trouble, int) else 206 if start else 200)
        if trouble != "endless page":
            self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(content[:PART] if trouble in ("drops", "stalls") else content)
        if trouble == "stalls":
            server.over.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.folder = tiny.save_dinov2(tmp_path / "published")
    server.model = tiny.published_as(DINOV2, server.folder)
    server.requests, server.troubles, server.over = [], [], threading.Event()
    for name in [name for name in os.environ if name.startswith("HF_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub cache"))
    monkeypatch.setenv("HF_TOKEN", "hf_private")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server
    server.over.set()
    server.shutdown()
    server.server_close()


def test_download_that_is_cut_off_carries_on_at_the_pinned_revision(hub):
    hub.troubles = ["drops", 403]
    with pytest.raises(AnnotoolError, match="facebook/dinov2-small could not be downloaded"):
        prepare(hub.model, silent)
    prepare(hub.model, silent)

    assert hub.model.is_built
    assert not download_folder(hub.model).exists()
    assert [headers["Range"] for _, headers in hub.requests] == [
        None,
        None,
        *[f"bytes={PART}-"] * 2,
    ]
    for path, headers in hub.requests:
        assert path.startswith(f"/facebook/dinov2-small/resolve/{DINOV2.revision}/")
        assert "Authorization" not in headers
    prepare(hub.model, silent)
    assert len(hub.requests) == 4


def test_stalled_download_is_cancelled_without_waiting_for_the_server(hub):
    hub.troubles, cancelled_at = ["stalls"], []

    def report(stage, done, total):
        if bytes_downloaded(hub.model) > PART // 2:
            cancelled_at.append(time.monotonic())
            raise Cancelled

    with pytest.raises(Cancelled):
        prepare(hub.model, report)
    assert time.monotonic() - cancelled_at[0] < 10
    assert bytes_downloaded(hub.model) > PART // 2


@pytest.mark.parametrize(
    ("trouble", "message"),
    [("garbles", "is damaged"), ("login page", "something other"), (403, "answered 403")],
)
def test_wrong_answer_is_neither_used_nor_kept(hub, trouble, message):
    hub.troubles = [trouble]
    with pytest.raises(AnnotoolError, match=message):
        prepare(hub.model, silent)
    assert not hub.model.is_built
    assert not (download_folder(hub.model) / WEIGHTS).exists()


@pytest.mark.parametrize(
    "troubles", [[429, "drops", 503], ["hangs up", "drops", "ignores the range"]]
)
def test_passing_troubles_are_tried_again(hub, troubles):
    hub.troubles = list(troubles)
    prepare(hub.model, silent)
    assert hub.model.is_built
    assert not hub.troubles


@pytest.mark.parametrize("page", PAGES)
def test_login_page_leaves_the_partial_file(hub, page):
    hub.troubles = ["drops", page]
    with pytest.raises(AnnotoolError, match="something other"):
        prepare(hub.model, silent)
    kept = (download_folder(hub.model) / WEIGHTS).read_bytes()
    assert kept == (hub.folder / WEIGHTS).read_bytes()[:PART]


@pytest.mark.parametrize("damaged", [None, WEIGHTS, "config.json"])
def test_copy_in_the_hub_cache_is_used_unless_it_is_damaged(hub, tmp_path, damaged):
    copy = tmp_path / "hub cache/hub/models--facebook--dinov2-small/snapshots" / DINOV2.revision
    shutil.copytree(hub.folder, copy)
    if damaged:
        (copy / damaged).write_bytes((copy / damaged).read_bytes()[::-1])
    prepare(hub.model, silent)
    assert hub.model.is_built
    assert bool(hub.requests) == bool(damaged)


def test_offline_mode_sends_nothing(hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(AnnotoolError, match="offline mode"):
        prepare(hub.model, silent)
    assert not hub.requests


def test_runtime_is_never_loaded_with_its_telemetry_on(tmp_path, monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "0")
    with pytest.raises(AnnotoolError, match="damaged or gone"):
        Tower(tmp_path / "absent.onnx", threads=1)
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
