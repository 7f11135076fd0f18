"""Drive the real digiKam and darktable without a screen, and assert the round trips with them.

It needs both programs, ExifTool, Xvfb, openbox, xdotool and dbus, on Linux. The places that it
clicks are those of digiKam 7.9.
"""

import argparse
import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import annotool
from annotool.exchange.keyword_files import stamp_of
from annotool.exchange.spelling import spell_tag
from annotool.terms import Verdict
from tests.media.pictures import save_photo

TAGS = {
    "1.jpg": {"Places|日本|東京", "beach", "Crème"},
    "2.jpg": {"Black & White", "beach", "Places|Italy|Rome"},
    "3.jpg": {"People|Smith, John"},
    "4.jpg": {"Music|AC/DC", "Fruit|orange", "orange"},
    "5.jpg": {"Places|Italy|Rome", "Places|USA|Rome"},
}
NOBODY = 65534


def wait_for(what, condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(0.5)
    return result


def expect(what, found, wanted):
    if found != wanted:
        raise AssertionError(f"{what}: {found!r}, not {wanted!r}")
    print(f"  ok: {what}", flush=True)


@contextmanager
def running(command, **options):
    """Yield a process, and end it and its children afterwards."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, start_new_session=True, **quiet | options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def screen():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1000x24", "-nolisten", "tcp"]
    with running(command, stdout=subprocess.PIPE, text=True) as server:
        os.environ["DISPLAY"] = f":{server.stdout.readline().strip()}"
        with running(["openbox"]):
            yield
        server.terminate()
        server.wait()


def xdotool(*words):
    done = subprocess.run(["xdotool", *map(str, words)], capture_output=True, text=True)
    return done.stdout.split()


def query(database, sql, attach=None):
    with closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True, timeout=60)) as connection:
        if attach:
            connection.execute("ATTACH ? AS other", (str(attach),))
        return connection.execute(sql).fetchall()


def by_file(rows):
    tags = {}
    for file, tag in rows:
        if not tag.lower().startswith(("darktable|", "_digikam")):
            tags.setdefault(file, set()).add(tag)
    return tags


class Ours:
    """A tagged folder, and the tags that it should have."""

    def __init__(self, place, embed=False, raw=None):
        self.folder, self.embed = place / "photos", embed
        self.tags = {file: set(tags) for file, tags in TAGS.items()}
        for seed, file in enumerate(TAGS):
            save_photo(self.folder / file, seed)
        if raw:
            shutil.copyfile(raw, self.folder / f"raw{raw.suffix}")
            self.tags[f"raw{raw.suffix}"] = {"Places|Italy|Rome", "People|Smith, John"}
        self.collection = annotool.open_collection(self.folder, place / "library")
        self.collection.index(encoder="none")
        # Plain names first, or they would be taken for the branches that end in them.
        pairs = [(tag, file) for file, tags in self.tags.items() for tag in tags]
        for tag, file in sorted(pairs, key=lambda pair: "|" in pair[0]):
            self.collection.add_tags(tag, file)
        self.write()

    def write(self):
        outcome = self.collection.export_keywords(embed=self.embed)
        assert not (outcome and outcome.problems), outcome
        return outcome.written if outcome else 0

    def add(self, file, tag):
        self.collection.add_tags(tag, file)
        self.tags[file].add(tag)

    def remove(self, file, tag):
        self.collection.remove_tags(tag, file)
        self.tags[file].remove(tag)

    def stamps(self, files):
        return [stamp_of(self.folder / (file if self.embed else f"{file}.xmp")) for file in files]

    def check(self, event, pending=(), writes=0):
        self.collection.index()
        workspace = self.collection.workspace
        standing, path = workspace.labels.standing(), workspace.labels.vocabulary.path
        yeses = standing[standing.values == Verdict.YES]
        rows = zip(map(workspace.name, yeses.photos), map(path, yeses.tags), strict=True)
        expect(f"tags after {event}", by_file((f, spell_tag(t)) for f, t in rows), self.tags)
        expect("pending changes", set(map(str, self.collection.pending())), set(pending))
        expect("files that a write then touches", self.write(), writes)


class Darktable:
    def __init__(self, ours):
        self.ours, self.home = ours, ours.folder.with_name("darktable")
        self.home.mkdir()

    def run(self, lua=""):
        """Import the folder if that is not done yet, and run a script on `photos`, by name."""
        script, done = self.home / "script.lua", self.home / "done"
        script.write_text(
            f"""dt = require "darktable"
            dt.control.dispatch(function()
              dt.control.sleep(3000)
              if #dt.database == 0 then dt.database.import([[{self.ours.folder}]]) end
              while #dt.database < {len(self.ours.tags)} do dt.control.sleep(500) end
              dt.control.sleep(4000)
              local photos = {{}}
              for _, photo in ipairs(dt.database) do photos[photo.filename] = photo end
              {lua}
              dt.control.sleep(3000)
              io.open([[{done}]], "w"):close()
            end)"""
        )
        command = ["darktable", "--configdir", self.home, "--cachedir", self.home]
        command += ["--disable-opencl", "--luacmd", f"dofile([[{script}]])"]
        for _ in range(3):  # It sometimes hangs at the start, and always when asked to quit.
            for leftover in (done, *self.home.glob("*.lock")):
                leftover.unlink(missing_ok=True)
            with suppress(TimeoutError), running(command):
                return wait_for("darktable", done.exists, 120)
        raise TimeoutError("darktable")

    def tags(self):
        sql = """SELECT filename, name FROM tagged_images
                 JOIN images i ON i.id = imgid JOIN other.tags t ON t.id = tagid"""
        return by_file(query(self.home / "library.db", sql, self.home / "data.db"))


class DigiKam:
    def __init__(self, ours, settings):
        self.ours, self.home = ours, ours.folder.with_name("digikam")
        self.database = self.home / "digikam4.db"
        (self.home / ".config").mkdir(parents=True)
        self.home.chmod(0o700)
        self.database.touch()
        names = ("", " Face", " Similarity", " Thumbnails")
        lines = [
            *("[General Settings]", "Version=7.9.0", "[Album Settings]", "Show ToolTips=false"),
            *("[Database Settings]", "Database Type=QSQLITE"),
            *(f"Database Name{name}={self.home}/" for name in names),
            *("[Metadata Settings]", *settings),
        ]
        (self.home / ".config" / "digikamrc").write_text("\n".join(lines) + "\n")
        with self._started():  # It makes its database, and asks for a collection.
            wait_for("digiKam's setup", lambda: self._windows("^Configure"))
        with closing(sqlite3.connect(self.database)) as connection, connection:
            connection.execute(
                """INSERT INTO AlbumRoots (label, status, type, identifier, specificPath)
                   VALUES ('photos', 0, 1, ?, '/')""",
                (f"volumeid:?path={ours.folder}",),
            )

    @contextmanager
    def opened(self):
        with self._started() as process:
            wait_for("digiKam's offer of downloads", lambda: self._windows("Download required"))
            while offers := self._windows("Download required"):
                xdotool("windowactivate", offers[0], "sleep", 1, "key", "Escape", "sleep", 1)
            xdotool("getactivewindow", "windowsize", 1500, 900, "windowmove", 0, 0, "sleep", 4)
            wait_for("digiKam's scan", lambda: len(self.tags()) == len(TAGS))
            xdotool("mousemove", 92, 122, "click", 1, "sleep", 3)  # The album.
            yield
            xdotool("key", "ctrl+q")
            wait_for("digiKam to quit", lambda: process.poll() is not None)

    def write(self):
        """Album › Write Metadata to Files."""
        before = self._album_menu("w")
        wait_for("digiKam to write", lambda: not set(before) & set(self.ours.stamps(TAGS)))
        time.sleep(3)

    def reread(self):
        """Album › Reread Metadata From Files."""
        self._album_menu("m")
        time.sleep(8)

    def tags(self):
        sql = """WITH RECURSIVE paths (id, path) AS (
                     SELECT id, name FROM Tags WHERE pid = 0 UNION ALL
                     SELECT t.id, path || '|' || name FROM Tags t JOIN paths ON pid = paths.id)
                 SELECT name, path FROM ImageTags
                 JOIN Images i ON i.id = imageid JOIN paths ON paths.id = tagid"""
        return by_file(query(self.database, sql))

    def _album_menu(self, key):
        self._hand_over()
        stamps = self.ours.stamps(TAGS)
        xdotool("key", "alt+a", "sleep", 2, "key", key)
        return stamps

    def _started(self):
        self._hand_over()
        home = str(self.home)
        environment = {name: os.environ[name] for name in ("PATH", "DISPLAY")}
        environment |= {"LANG": "C.UTF-8", "HOME": home, "XDG_RUNTIME_DIR": home}
        user = {} if os.getuid() else {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        return running(["dbus-run-session", "digikam"], env=environment, cwd=home, **user)

    def _hand_over(self):
        """digiKam's web view refuses to run as root."""
        if not os.getuid():
            subprocess.run(["chown", "-R", str(NOBODY), self.home, self.ours.folder], check=True)

    @staticmethod
    def _windows(name):
        return xdotool("search", "--onlyvisible", "--name", name)


def check_digikam_shows(digikam):
    wanted = digikam.ours.tags | {"4.jpg": {"Music|AC\N{DIVISION SLASH}DC", "Fruit|orange"}}
    shown = digikam.tags()
    shown["4.jpg"].discard("orange")
    expect("digiKam's tags", shown, wanted)


def darktable_sidecars(place, raw):
    ours = Ours(place, raw=raw)
    darktable = Darktable(ours)
    darktable.run()
    expect("darktable's tags", darktable.tags()["2.jpg"], TAGS["2.jpg"])
    ours.check("darktable's import")

    darktable.run(
        """dt.tags.detach(dt.tags.find("beach"), photos["1.jpg"])
        dt.tags.attach(dt.tags.create("Events|Noël"), photos["1.jpg"])"""
    )
    ours.tags["1.jpg"].add("Events|Noël")
    # The one write adds the new tag to digiKam's field, which darktable leaves stale.
    ours.check("an edit in darktable", ["1.jpg: the file lacks beach"], writes=1)
    ours.collection.settle("accept")
    ours.tags["1.jpg"].remove("beach")

    ours.add("2.jpg", "sunset")
    ours.remove("2.jpg", "beach")
    ours.write()
    darktable.run('photos["2.jpg"].rating = 4')
    stale = ["2.jpg: the file lacks sunset", "2.jpg: the file has beach"]
    ours.check("a star in darktable, which holds older tags", stale)
    ours.collection.settle("keep")
    expect("files written after keeping", ours.write(), 1)
    ours.check("that write")


def darktable_embedded(place, _):
    ours = Ours(place, embed=True)
    darktable = Darktable(ours)
    darktable.run()
    expect("darktable's tags", darktable.tags()["2.jpg"] >= TAGS["2.jpg"], True)
    ours.check("darktable's import")


def digikam_round_trips(ours, settings):
    digikam = DigiKam(ours, ["Save Tags=true", "Clear Metadata If Rescan=true", *settings])
    with digikam.opened():
        check_digikam_shows(digikam)
        for event in ("digiKam's first write", "digiKam's second write"):
            digikam.write()
            ours.check(event)

        ours.add("1.jpg", "sunset")
        ours.remove("2.jpg", "beach")
        ours.write()
        digikam.reread()
        check_digikam_shows(digikam)
        digikam.write()
        ours.check("a change here, then a reread and a write by digiKam")


def digikam_sidecars(place, _):
    settings = ["Use XMP Sidecar For Reading=true", "Metadata Writing Mode=1"]
    digikam_round_trips(Ours(place), [*settings, "Rescan File If Modified=true"])


def digikam_embedded(place, _):
    digikam_round_trips(Ours(place, embed=True), ["Rescan File If Modified=true"])


def digikam_stale(place, _):
    ours = Ours(place)
    settings = ["Use XMP Sidecar For Reading=true", "Metadata Writing Mode=1", "Save Tags=true"]
    digikam = DigiKam(ours, settings)
    with digikam.opened():
        ours.add("1.jpg", "sunset")
        ours.write()
        digikam.write()
        ours.check("a write by digiKam without a reread", ["1.jpg: the file lacks sunset"])


SCENARIOS = {
    scenario.__name__: scenario
    for scenario in (
        darktable_sidecars,
        darktable_embedded,
        digikam_sidecars,
        digikam_embedded,
        digikam_stale,
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    parser.add_argument("--raw", type=Path, help="a camera RAW file, to try its sidecars too")
    arguments = parser.parse_args()
    scratch, failed = Path(tempfile.mkdtemp(prefix="annotool-")), []
    scratch.chmod(0o755)
    os.environ.update(HOME=str(scratch), XDG_DATA_HOME=str(scratch), LANG="C.UTF-8")
    with screen():
        for name in arguments.only:
            print(name, flush=True)
            try:
                SCENARIOS[name](scratch / name, arguments.raw)
            except (AssertionError, TimeoutError) as failure:
                print(f"  FAILED: {failure!r}", flush=True)
                failed.append(name)
    if failed:
        raise SystemExit(f"Failed: {', '.join(failed)}. The files are in {scratch}.")
    shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
