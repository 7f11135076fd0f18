"""Compare our picture of each variant that ImageMagick can write with its own rendering."""

import argparse
import io
import itertools
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image

from annotool.media.decode import open_original
from annotool.media.formats import Unreadable

MAGICK = shutil.which("magick") or "convert"
MOST_DIFFERENCE = 6
"""The mean, in levels of 255."""

FLAT = "-auto-orient -colorspace sRGB -background white -alpha remove -alpha off -depth 8"
FADE = "( +clone -colorspace Gray -fx i/w ) -alpha off -compose CopyOpacity -composite"
COLOURS = {
    "rgb": "-type TrueColor",
    "rgba": f"{FADE} -type TrueColorAlpha",
    "grey": "-colorspace Gray",
    "greya": f"-colorspace Gray {FADE}",
    "cmyk": "-colorspace CMYK",
    "cmyka": f"{FADE} -colorspace CMYK",
    "lab": "-colorspace Lab",
    "ycbcr": "-colorspace YCbCr",
    "palette": "-colors 200 -type Palette",
    "bilevel": "-monochrome",
}
FLOAT, SIGNED = (f"-define quantum:format={kind}" for kind in ("floating-point", "signed"))
DEPTHS = [f"-depth {bits}" for bits in (8, 16)]
TIFF_DEPTHS = [f"-depth {bits}" for bits in (1, 2, 4, 8, 10, 12, 14, 16, 24, 32, 64)]
TIFF_DEPTHS += [f"-depth {bits} {FLOAT}" for bits in (16, 24, 32, 64)] + [f"-depth 16 {SIGNED}"]
TIFF_STORAGE = [
    *(
        f"-compress {name}"
        for name in ("LZW", "Zip", "RLE", "JPEG", "Zstd", "LZMA", "Group4", "Fax")
    ),
    *("-compress Zip -interlace plane", "-compress Zip -define tiff:tile-geometry=32x32"),
    *("-define tiff:endian=msb", "-define tiff:fill-order=lsb", "-orient RightTop"),
    *("-define tiff:alpha=associated", "-define quantum:polarity=min-is-white"),
]
PLAIN = ["rgb", "rgba", "grey", "greya", "palette", "bilevel"]
VARIANTS = {
    "tif": [
        (COLOURS, TIFF_DEPTHS, ["-compress None", "-compress None -interlace plane"]),
        (COLOURS, [*DEPTHS, f"-depth 32 {FLOAT}"], TIFF_STORAGE),
    ],
    "tiff64": [(COLOURS, DEPTHS, [""])],
    "psd": [([*PLAIN, "cmyk", "cmyka", "lab"], DEPTHS, ["-compress None", "-compress RLE"])],
    "psb": [([*PLAIN, "cmyk", "lab"], DEPTHS, ["-compress None", "-compress RLE"])],
    "jp2": [(PLAIN, [*DEPTHS, "-depth 12"], [""])],
    "j2k": [(PLAIN, [*DEPTHS, "-depth 12"], [""])],
    "ppm": [(["rgb"], [*DEPTHS, "-depth 4", "-depth 12"], ["", "-compress None"])],
    "pgm": [(["grey"], [*DEPTHS, "-depth 4", "-depth 12"], ["", "-compress None"])],
    "pbm": [(["bilevel"], [""], ["", "-compress None"])],
    "png": [(PLAIN, [*DEPTHS, "-depth 4"], ["", "-interlace PNG"])],
    "jpg": [(["rgb", "grey", "cmyk"], [""], ["", "-interlace JPEG", "-orient RightTop"])],
    **{name: [(PLAIN, DEPTHS, [""])] for name in ("jxl", "heic", "avif", "webp", "gif", "bmp")},
}


def magick(*arguments):
    return subprocess.run([MAGICK, *map(str, arguments)], capture_output=True, check=False).stdout


def difference(ours, theirs):
    return np.abs(np.asarray(ours, float) - np.asarray(theirs, float)).mean()


def judge(path, kind, source):
    """Return the outcome, and a detail unless it agrees."""
    rendering = magick(f"{kind}:{path}[0]", *FLAT.split(), "ppm:-") if path.exists() else b""
    if not rendering:
        return "not written or not read by ImageMagick", None
    theirs = Image.open(io.BytesIO(rendering)).convert("RGB")
    try:
        with open_original(path) as original:
            original.identify()
            ours = original.picture(256, 0)
    except Unreadable as reason:
        return "refused", reason
    if ours.size == theirs.size and difference(ours, theirs) <= MOST_DIFFERENCE:
        return "agrees", None
    if ours.size != theirs.size:
        return "differs", ours.size
    if ours.size == source.size and difference(ours, source) <= MOST_DIFFERENCE:
        return "agrees with the source, where ImageMagick's reading does not", None
    if theirs.size == source.size and difference(theirs, source) > 4 * MOST_DIFFERENCE:
        return "differs, and ImageMagick's reading is far from the source too", None
    return "differs", f"by {difference(ours, theirs):.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path, help="a colourful photo")
    parser.add_argument("kinds", nargs="*", default=list(VARIANTS))
    arguments, outcomes, reasons = parser.parse_args(), Counter(), Counter()
    with tempfile.TemporaryDirectory() as scratch:
        small = Path(scratch, "source.png")
        Image.open(arguments.photo).convert("RGB").resize((75, 50)).save(small)
        sources = {
            name: Image.open(io.BytesIO(magick(small, *f"{how} {FLAT}".split(), "ppm:-"))).convert(
                "RGB"
            )
            for name, how in COLOURS.items()
        }
        for kind in arguments.kinds:
            path = Path(scratch, f"variant.{kind.removesuffix('64')}")
            for colour, *rest in (v for axes in VARIANTS[kind] for v in itertools.product(*axes)):
                path.unlink(missing_ok=True)
                magick(small, *" ".join([COLOURS[colour], *rest]).split(), f"{kind}:{path}")
                outcome, detail = judge(path, kind, sources[colour])
                outcomes[outcome] += 1
                if outcome == "refused":
                    reasons[str(detail)] += 1
                elif outcome.startswith(("differs", "agrees with")):
                    print(kind, colour, *rest, outcome, detail or "", flush=True)
    print(*(f"{count} {outcome}" for outcome, count in (outcomes + reasons).items()), sep="\n")
    sys.exit(bool(outcomes["differs"]))


if __name__ == "__main__":
    main()
