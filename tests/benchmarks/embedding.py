"""Embed tags in copies of real files, and check that what changed is what the preview said."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from annotool.exchange.embedding import can_embed
from annotool.exchange.keyword_files import Place
from annotool.media.decode import full_picture
from annotool.media.pool import run_isolated
from annotool.terms import Verdict, name_key
from annotool.workspace.curating import organising, tagging
from annotool.workspace.transfer import sidecars
from annotool.workspace.workspace import Workspace
from tests.exchange.keyworded import HARD_NAMES

PLANTED = [
    *("IPTC:Keywords", "IPTC:SupplementalCategories", "IPTC:CatalogSets", "EXIF:XPKeywords"),
    *("XMP-dc:Subject", "XMP-lr:HierarchicalSubject", "XMP-lr:WeightedFlatSubject"),
    *("XMP-digiKam:TagsList", "XMP-mediapro:CatalogSets", "XMP-expressionmedia:CatalogSets"),
    *("XMP-microsoft:LastKeywordXMP", "XMP-microsoft:LastKeywordIPTC", "XMP-acdsee:Keywords"),
    *("XMP-pdf:Keywords", "XMP-xmp:Keywords", "XMP-prism:Keyword"),
    *("XMP-photoshop:SupplementalCategories", "XMP-mwg-kw:HierarchicalKeywords1"),
]
KEYWORDS = re.compile(r"Keyword|[-:]dc:Subject|lr:.*Subject|Categories|CatalogSets|TagsList")
LAYOUT = re.compile(
    r"^(ExifTool|System|Composite):|SourceFile|(Offsets?|Start|IPTCDigest|RecordVersion|_Flags)$"
    r"|MediaData|HasExtendedXMP|CodedCharacterSet|File:FileType|XMPToolkit"
)


def run(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, check=False).stdout


def plant(photos):
    """Give half of the photos a word of their own and a private one, in one field or in all."""
    for number, path in enumerate(photos[::2]):
        fields = PLANTED if number % 5 == 0 else [PLANTED[number % len(PLANTED)]]
        words = [f"-{field}+={word}" for field in fields for word in ("theirs", "secret")]
        words = [re.sub(r"((XP|pdf:|xmp:)Keywords)\+=\w+", r"\1=theirs;secret", w) for w in words]
        run("exiftool", "-overwrite_original", *words, path)


def state(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and ".annotool" not in path.parts]
    read = json.loads(
        run("exiftool", "-j", "-G1", "-a", "-n", "--System:all", *files), parse_int=str
    )
    metadata = {Path(fields["SourceFile"]): fields for fields in read}
    return {
        path: (
            path.read_bytes(),
            metadata.get(path, {}),
            (s.st_mtime_ns, s.st_mode, s.st_ino, s.st_nlink, s.st_uid, os.listxattr(path)),
        )
        for path in files
        for s in [path.stat()]
    }


def words_in(texts):
    text = re.sub(r"</?Categor[^>]*>", " ", " ".join(map(str, texts)))
    return set(re.findall(r"\w+", name_key(text.replace("&amp;", "&").replace("&lt;", "<"))))


def as_meant(word):
    """ExifTool shows IPTC that is UTF-8, but not marked so, as if it were Latin."""
    with suppress(UnicodeError):
        return str(word).encode("cp1252").decode()
    return word


def keywords(metadata):
    values = [value for name, value in metadata.items() if KEYWORDS.search(name)]
    flat = [word for value in values for word in (value if isinstance(value, list) else [value])]
    return words_in(map(as_meant, flat)) - {"gt", "amp"}


def picture_of(path):
    """LibRaw fills what a cut-down DNG lacks with whatever its process held before."""
    decode = partial(full_picture, side=256)
    fresh = path.suffix.lower() == ".dng"
    return (next(run_isolated(decode, [path])) if fresh else decode(path)).tobytes()


def faults_of(change, before, after, picture):
    old, new = keywords(before[1]), keywords(after[1])
    added, removed = (
        words_in(name for tag in tags for name in tag) for tags in (change.added, change.removed)
    )
    if unsaid := (old - new - removed) | (new - old - added):
        yield f"not in the preview: {sorted(unsaid)}"
    if missing := added - new - {"amp"}:
        yield f"not added: {sorted(missing)}"
    if new & {"secret"}:
        yield f"a private word stays in {[n for n, v in after[1].items() if 'secret' in str(v)]}"
    if "theirs" in old - new:
        yield "another program's word is gone"
    names = [n for n in before[1] | after[1] if not (KEYWORDS.search(n) or LAYOUT.search(n))]
    if others := [n for n in names if (before[1].get(n) or None) != (after[1].get(n) or None)]:
        yield f"other fields changed: {others}"
    digests = [after[1].get(name) for name in ("Photoshop:IPTCDigest", "File:CurrentIPTCDigest")]
    was = before[1].get("File:CurrentIPTCDigest")
    if all(digests) and digests[1] != was and digests[0] != digests[1]:
        yield "IPTCDigest is stale"
    if before[2] != after[2]:
        yield f"attributes changed from {before[2]} to {after[2]}"
    if picture_of(change.path) != picture:
        yield "the picture changed"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of real files, which is only read")
    source = parser.parse_args().photos
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(source, Path(scratch, "photos"), copy_function=shutil.copyfile)
        photos = sorted(filter(can_embed, folder.rglob("*.*")))
        plant(photos)
        for number, path in enumerate(photos):
            os.setxattr(path, "user.origin", b"archive")
            os.utime(path, (1e9, 1e9 + number))
            if number % 3 == 0:
                Path(scratch, f"link{number}").hardlink_to(path)
        run(sys.executable, "-m", "annotool", "index", folder)
        with Workspace(folder) as workspace:
            everything = range(len(workspace.photos))
            tagging.add_tags(workspace, everything, [*HARD_NAMES, ("Москва",), ("secret",)])
            vocabulary = workspace.labels.vocabulary
            secret = vocabulary[vocabulary.find(("secret",))]
            organising.change_tag(workspace, replace(secret, private=True))
            tagging.decide(workspace, everything, vocabulary.find(("Reunion",)) or 0, Verdict.NO)

            before = state(folder)
            plan = sidecars.plan_writing(workspace, embed=True)
            inside = [change for change in plan.changes if change.place is Place.EMBEDDED]
            pictures = {c.path: picture_of(c.path) for c in inside}
            outcome = sidecars.write_keywords(workspace, plan)
            again = sidecars.plan_writing(workspace, embed=True)
        after = state(folder)
        changed = {path for path in before | after if before.get(path) != after.get(path)}
        faults = [
            f"{path}: changed or previewed, not both"
            for path in changed ^ {c.path for c in plan.changes}
        ]
        faults += [f"{change.path}: would be written again" for change in again.changes]
        for change in inside:
            found = faults_of(
                change, before[change.path], after[change.path], pictures[change.path]
            )
            faults += [f"{change.path}: {fault}" for fault in found]
    print(*(note for note in plan.notes if note.startswith(f"  {folder}")), sep="\n")
    print(plan.summary(), *outcome.messages(), *faults, sep="\n")
    print(f"{len(inside)} of {len(photos)} photos embedded, with {len(faults)} faults.")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
