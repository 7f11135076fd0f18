"""Files with keywords as other programs write them, and ExifTool as the independent reader."""

import json
import shutil
import subprocess
from xml.sax.saxutils import escape

import pytest

from tests.media.pictures import save_photo

needs_exiftool = pytest.mark.skipif(not shutil.which("exiftool"), reason="needs ExifTool")

HARD_NAMES = [
    ("People", "Surname, Firstname"),
    ("AC/DC",),
    ("007",),
    ("2024",),
    ("a;b",),
    ("either|or", "back\\slash"),
    ("=SUM(A1)",),
    ("'quoted'",),
    ("[1]",),
    ('<b>&amp; "$x"',),
    ("Cão", "犬"),
]
_PROPERTIES = {
    "subject": "dc:subject",
    "lightroom": "lr:hierarchicalSubject",
    "digikam": "digiKam:TagsList",
    "microsoft": "MicrosoftPhoto:LastKeywordXMP",
}


def xmp(other="", **fields):
    """Return an XMP packet such as `xmp(subject=["sea"], lightroom=["Places|Rome"])`."""
    lists = "".join(
        f"<{_PROPERTIES[name]}><rdf:Bag>"
        + "".join(f"<rdf:li>{escape(entry)}</rdf:li>" for entry in entries)
        + f"</rdf:Bag></{_PROPERTIES[name]}>\n"
        for name, entries in fields.items()
    )
    return f"""<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/"
 xmlns:lr="http://ns.adobe.com/lightroom/1.0/" xmlns:digiKam="http://www.digikam.org/ns/1.0/"
 xmlns:MicrosoftPhoto="http://ns.microsoft.com/photo/1.0"
 xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4">
{lists}{other}</rdf:Description>
</rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>""".encode()


def save_with_iptc(path, keywords, **options):
    """Write a JPEG whose IPTC keywords are these bytes, with no charset marker."""
    datasets = b"".join(b"\x1c\x02\x19" + len(word).to_bytes(2) + word for word in keywords)
    block = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + len(datasets).to_bytes(4) + datasets
    block += b"\0" * (len(datasets) % 2)
    jpeg = save_photo(path, **options).read_bytes()
    path.write_bytes(jpeg[:2] + b"\xff\xed" + (len(block) + 2).to_bytes(2) + block + jpeg[2:])
    return path


def exiftool_reads(*paths):
    """Return each file's metadata, with numbers left as the text that they are."""
    command = ["exiftool", "-j", "-G1", "-a", "-struct", "--System:all", *map(str, paths)]
    text = subprocess.run(command, capture_output=True, check=False).stdout
    return json.loads(text, parse_int=str, parse_float=str)
