"""Write a catalog and a full backup of today's format, with rows in every table.

Run it once, when a format is released: python -m tests.catalog.released.make
"""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from annotool import open_collection
from annotool.catalog import schema
from annotool.catalog.merging.tables import read_tables
from annotool.workspace.curating import organising, tagging
from tests.exchange.keyworded import xmp
from tests.folders import move_user_folders
from tests.media.pictures import photo_folder, save_photo

_RATING = '<Rating xmlns="http://ns.adobe.com/xap/1.0/">3</Rating>'


def work(desk):
    with open_collection(desk) as collection:
        collection.author = "first curator"
        collection.add_tags(["sea", "Places|Vienna", "me"], ["0.jpg", "1.jpg"])
        collection.export_keywords()
    laptop = shutil.copytree(desk, desk.with_name("laptop"))
    with open_collection(laptop) as collection:
        collection.author = "second curator"
        collection.add_tags(["sea", "boat"], ["2.jpg", "3.jpg"])
        collection.add_box("boat", "2.jpg", (0.1, 0.2, 0.6, 0.7))
        collection.answer(collection.review("boat", 2), yes=[])
        collection.finish("boat")
    with open_collection(desk) as collection:
        collection.author, workspace = "first curator", collection.workspace
        collection.remove_tags("sea", "2.jpg")
        (desk / "3.jpg.xmp").write_bytes(xmp(subject=["boat"]))
        (desk / "1.jpg.xmp").write_bytes(xmp(_RATING, subject=["Vienna"]))
        save_photo(desk / "0.jpg", 9)
        (desk / "4.jpg.xmp").write_bytes(xmp(subject=["sea"]))
        collection.index()
        collection.settle("keep", collection.pending()[:1])
        (desk / "4.jpg").rename(desk / "moved.jpg")
        np.save(desk / "features.npy", np.arange(24).reshape(8, 3) / 7)
        collection.index(desk / "features.npy")
        me = workspace.labels.vocabulary[workspace.labels.vocabulary.find(("me",))]
        organising.change_tag(workspace, replace(me, private=True, synonyms=("myself",)))
        tagging.set_done(workspace, 1, True)
        collection.merge(laptop)
        collection.add_tags("later", "5.jpg")
        collection.undo()
        return collection.workspace.location.catalog


def main():
    target = Path(__file__).with_name(str(len(schema.MIGRATIONS)))
    with tempfile.TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as patch:
        move_user_folders(patch, Path(scratch))
        catalog = work(desk := photo_folder(Path(scratch, "desk"), 8))
        with open_collection(desk) as collection:
            collection.export(target.with_suffix(".jsonl"))
        target.with_suffix(".sqlite").unlink(missing_ok=True)
        with closing(sqlite3.connect(catalog)) as connection:
            empty = [
                table.name
                for table in read_tables(connection).values()
                if not next(table.rows(connection), None)
            ]
            assert not empty, f"Give these tables rows: {empty}"
            connection.execute("PRAGMA page_size = 1024")
            connection.execute("VACUUM INTO ?", [os.fspath(target.with_suffix(".sqlite"))])


if __name__ == "__main__":
    main()
