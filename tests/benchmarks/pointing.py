"""What one box teaches beside one yes, for small emblems pasted into photos.

python -m tests.benchmarks.pointing PHOTO_FOLDER SCRATCH_FOLDER [--count 500]
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import annotool
from tests.benchmarks.results import print_table

COPIES, TRIES, PAGE = 20, 3, 24
SIDE = 0.18
"""An emblem's side, as a share of the photo's shorter one: it covers about 2% of the photo."""


def emblems():
    """Return four drawings on clear ground, by name."""
    pictures = {name: Image.new("RGBA", (200, 200)) for name in ("ring", "shield", "bars", "wheel")}
    ring, shield, bars, wheel = map(ImageDraw.Draw, pictures.values())
    ring.ellipse((0, 0, 199, 199), "darkgreen", "white", 14)
    ring.regular_polygon((100, 105, 65), 3, fill="gold")
    shield.polygon([(10, 0), (190, 0), (190, 120), (100, 199), (10, 120)], "navy")
    shield.line([(30, 120), (100, 40), (170, 120)], "orange", 30)
    for number, colour in enumerate(("crimson", "white", "teal", "white", "purple")):
        bars.rectangle((40 * number, 15 * number, 40 * number + 39, 199), colour)
    for number in range(8):
        wheel.pieslice(
            (0, 0, 199, 199), 45 * number, 45 * number + 45, "black" if number % 2 else "magenta"
        )
    return pictures


def compose(source, folder, count):
    """Copy photos, pasting each emblem into some. Return each emblem's boxes by file."""
    random, boxes = np.random.default_rng(0), {name: {} for name in emblems()}
    pasted = [*emblems().items()] * COPIES
    folder.mkdir(parents=True, exist_ok=True)
    for number, path in enumerate(sorted(source.glob("*.jpg"))[:count]):
        photo = Image.open(path).convert("RGB")
        if number < len(pasted):
            name, emblem = pasted[number]
            side = round(min(photo.size) * SIDE * random.uniform(0.8, 1.25))
            emblem = emblem.rotate(random.uniform(-15, 15)).resize((side, side))
            x, y = (int(random.integers(length - side)) for length in photo.size)
            photo.paste(emblem, (x, y), emblem)
            boxes[name][path.name] = np.divide((x, y, x + side, y + side), photo.size * 2).tolist()
        photo.save(folder / path.name, quality=92)
    return boxes


def found_in_first_page(collection, tag, file, box, wanted):
    collection.add_box(tag, file, box) if box else collection.add_tags(tag, file)
    collection.learn()
    found = sum(item.file in wanted for item in collection.review(tag, PAGE))
    while collection.undo():
        pass
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--count", type=int, default=500)
    arguments = parser.parse_args()
    boxes, rows = compose(arguments.photos, arguments.scratch, arguments.count), []
    with annotool.open_collection(arguments.scratch) as collection:
        collection.index(encoder="best")
        for name, wanted in boxes.items():
            found = [
                [found_in_first_page(collection, "QX-7", file, b, wanted) for b in (None, box)]
                for file, box in list(wanted.items())[:TRIES]
            ]
            rows.append([name, *np.mean(found, axis=0).tolist()])
    print_table(f"Of {COPIES - 1} others, in the first page", ["", "one yes", "one box"], rows)


if __name__ == "__main__":
    main()
