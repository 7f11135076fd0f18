"""What differs between Windows and the other systems."""

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

from annotool.windows_files import change_time
from tests.exchange.keyworded import xmp
from tests.media.pictures import save_photo

ANNOTOOL = [sys.executable, "-m", "annotool"]
on_windows = pytest.mark.skipif(os.name != "nt", reason="only Windows has it")


def test_an_edit_that_keeps_size_and_date_is_noticed(tmp_path, annotool):
    save_photo(tmp_path / "a.jpg")
    (sidecar := tmp_path / "a.jpg.xmp").write_bytes(xmp(subject=["sea"]))
    annotool("index", tmp_path)
    before = sidecar.stat()
    changed = change_time(sidecar, before)
    time.sleep(0.02)
    sidecar.write_bytes(xmp(subject=["sky"]))
    os.utime(sidecar, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert change_time(sidecar, sidecar.stat()) > changed
    annotool("index", tmp_path)
    assert "sky" in annotool("export", tmp_path).stdout


def test_a_reader_that_stops_early_draws_no_complaint(folder):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*ANNOTOOL, "export", folder], **pipes) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_redirected_messages_keep_any_name(tmp_path):
    command = [*ANNOTOOL, "status", tmp_path / "写真 Москва"]
    assert "写真 Москва" in subprocess.run(command, capture_output=True).stderr.decode()


@on_windows
def test_the_library_is_hidden(folder, annotool):
    annotool("status", folder)
    assert (folder / ".annotool").stat().st_file_attributes & 2


@on_windows
def test_the_program_runs_without_a_console(tmp_path):
    save_photo(tmp_path / "a.jpg")
    code = "import sys, annotool.__main__ as m; sys.stdout = sys.stderr = None; m.main()"
    pythonw = Path(sys.executable).with_name("pythonw.exe")
    subprocess.run([pythonw, "-c", code, "index", tmp_path], check=True)
    assert list(tmp_path.glob(".annotool/cache/thumbnails/*/*.jpg"))


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS gets no menu entry")
def test_the_menu_entry_starts_this_installation(annotool, user_folders, monkeypatch):
    monkeypatch.setenv("WIN_PD_OVERRIDE_APPDATA", str(user_folders))
    annotool("shortcut")
    (entry,) = [*user_folders.rglob("*.desktop"), *user_folders.rglob("*.lnk")]
    if os.name == "nt":
        assert "-m annotool".encode("utf-16-le") in entry.read_bytes()
        assert b"pythonw.exe" in entry.read_bytes()
    else:
        values = dict(line.split("=", 1) for line in entry.read_text().splitlines()[1:])
        assert Path(values["Icon"]).is_file()
        command = [*shlex.split(values["Exec"])[:-1], "--version"]
        assert b"annotool" in subprocess.run(command, capture_output=True, check=True).stdout
    annotool("shortcut", "--remove")
    assert not entry.exists()
