"""Compare the keywords that annotool reads and writes in real files with ExifTool's reading."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from annotool.errors import AnnotoolError
from annotool.exchange.embedded import read_embedded
from annotool.exchange.keyword_fields import Field, spell_fields
from annotool.exchange.keyword_files import Place, keywords_in
from annotool.exchange.sidecar import Sidecar
from annotool.media.formats import medium_of
from tests.exchange.keyworded import HARD_NAMES, exiftool_reads

# What follows from a file's layout, or records who last wrote it, and so changes with any write.
_BOOKKEEPING = (
    *("Offset", "Offsets", "Start", "XMPToolkit", "CurrentIPTCDigest", "MediaDataSize"),
    *("Warning", "SourceFile", "RecordVersion", "HasExtendedXMP"),
)


def place_of(path):
    return Place.LONG_SIDECAR if path.suffix.lower() == ".xmp" else Place.EMBEDDED


def exiftool_fields(metadata):
    names = {field.value.replace("EXIF:", "IFD0:"): field for field in Field}
    return {
        field: value if isinstance(value := metadata[name], list) else [value]
        for name, field in names.items()
        if name in metadata
    }


def other_fields(metadata):
    """Leave out empty fields too: ExifTool drops empty lists."""
    keyword_names = tuple(f":{field.value.partition(':')[2]}" for field in Field)
    return {k: v for k, v in metadata.items() if v and not k.endswith(keyword_names + _BOOKKEEPING)}


def read_all(paths):
    return {Path(metadata["SourceFile"]): metadata for metadata in exiftool_reads(*paths)}


def compare_reading(before):
    """Return the fields of each file that we can read, and the number of disagreements."""
    readable, with_keywords, faults = {}, 0, 0
    for path, metadata in before.items():
        try:
            readable[path] = Sidecar(path).fields() if place_of(path) else read_embedded(path) or {}
        except AnnotoolError as error:
            print(f"  refused: {error}")
        ours = set(keywords_in(readable.get(path, {})))
        theirs = set(keywords_in(exiftool_fields(metadata)))
        with_keywords += bool(theirs)
        if ours != theirs:
            faults += 1
            print(f"  {path}: we read {sorted(ours)}, ExifTool {sorted(theirs)}")
    print(f"Reading: {len(before) - faults} of {len(before)} agree; {with_keywords} have keywords.")
    return readable, faults


def compare_writing(title, written, before):
    faults = 0
    for path, metadata in read_all(written).items():
        old, new = other_fields(before[path]), other_fields(metadata)
        changed = sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name))
        reads_back = set(keywords_in(exiftool_fields(metadata))) == set(HARD_NAMES)
        if changed or not reads_back:
            faults += 1
            print(f"  {path}: reads back {reads_back}, changed {changed}")
    print(
        f"{title}: {len(written) - faults} of {len(written)} read back with nothing else changed."
    )
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of real files, which is only read")
    photos = parser.parse_args().photos.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(shutil.copytree(photos, Path(scratch, "photos"), copy_function=shutil.copyfile))
        paths = sorted(p for p in Path().rglob("*.*") if place_of(p) or medium_of(p.name))
        before = read_all(paths)
        readable, faults = compare_reading(before)

        fields = {path: spell_fields(HARD_NAMES, present) for path, present in readable.items()}
        sidecars = [path for path in fields if place_of(path)]
        for path in sidecars:
            Sidecar(path).write(fields[path])
        faults += compare_writing("Sidecars", sidecars, before)

        os.chdir(photos)
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
