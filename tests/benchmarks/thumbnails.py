"""Thumbnails of camera-sized JPEGs, against Pillow's plain `open` and `thumbnail` on one core.

python -m tests.benchmarks.thumbnails PHOTO_FOLDER [--count 240] [--previews]
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from annotool.features.basic_jobs import read_original
from annotool.media.scan import scan
from annotool.media.thumbnails import SHORT_SIDE, Thumbnails
from annotool.progress import silent
from annotool.workspace.indexing.refreshing import refresh_files
from annotool.workspace.workspace import Workspace
from tests.media.pictures import save_with_preview

SIZES = [(4032, 3024), (4608, 3456), (5472, 3648), (6000, 4000)]
TILE = 576


def build(source, folder, count, previews):
    """Write 12 to 24 megapixel mosaics of real photos, with sensor noise, as cameras save them."""
    random = np.random.default_rng(0)
    paths = sorted(scan(source).stamps)
    tiles = []
    for number in random.choice(len(paths), 200):
        with Image.open(source / paths[number]) as photo:
            pixels = np.asarray(photo.convert("RGB").resize((TILE, TILE), Image.Resampling.BICUBIC))
        noisy = pixels + 3 * random.standard_normal((TILE, TILE, 1), np.float32)
        tiles.append(Image.fromarray(noisy.clip(0, 255).astype(np.uint8)))
    for number in range(count):
        mosaic = Image.new("RGB", SIZES[number % len(SIZES)])
        for x in range(0, mosaic.width, TILE):
            for y in range(0, mosaic.height, TILE):
                mosaic.paste(tiles[random.integers(len(tiles))], (x, y))
        path, options = folder / f"{number:04}.jpg", {"quality": 92, "subsampling": "4:2:2"}
        if previews:
            save_with_preview(path, mosaic, mosaic.reduce(mosaic.height // 1000), **options)
        else:
            mosaic.save(path, **options)
    return sorted(folder.iterdir())


def timed(work):
    """Return the seconds on the clock, and on the processors with child processes."""
    start, used = time.perf_counter(), sum(os.times()[:4])
    work()
    return time.perf_counter() - start, sum(os.times()[:4]) - used


def measure(source, count, previews=False):
    """Return (clock, processor) seconds for each way of making the thumbnails."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "photos")
        folder.mkdir()
        paths = build(source, folder, count, previews)

        def pillow():
            for path in paths:
                with Image.open(path) as photo:
                    photo.thumbnail((SHORT_SIDE * photo.width // photo.height + 1, SHORT_SIDE))
                    photo.save(Path(scratch, path.name))

        def one_core():
            for path in paths:
                read_original(Thumbnails(Path(scratch)), path)

        with Workspace(folder, Path(scratch, "library")) as workspace:
            return {
                "Pillow, one core": timed(pillow),
                "annotool, one core": timed(one_core),
                "annotool, indexing": timed(lambda: refresh_files(workspace, silent)),
            }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of real photos to build from")
    parser.add_argument("--count", type=int, default=240)
    parser.add_argument("--previews", action="store_true", help="embed them, as many cameras do")
    arguments = parser.parse_args()
    results = measure(arguments.photos, arguments.count, arguments.previews)
    peer = results["Pillow, one core"][0]
    print("| way | photos a second | CPU ms a photo | times Pillow's speed |\n|---|---|---|---|")
    for way, (clock, processor) in results.items():
        rate, cost = arguments.count / clock, 1000 * processor / arguments.count
        print(f"| {way} | {rate:.1f} | {cost:.1f} | {peer / clock:.2f} |")


if __name__ == "__main__":
    main()
