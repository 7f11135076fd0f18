"""Damaging well-formed files at random, to see that their readers give only clean errors."""

import json
from contextlib import suppress

from annotool.errors import AnnotoolError
from annotool.exchange.incoming import read_incoming
from annotool.exchange.keyword_fields import spell_fields
from annotool.exchange.keyword_files import keywords_in
from annotool.exchange.sidecar import Sidecar
from annotool.exchange.table_columns import TableLayout
from tests.exchange.keyworded import xmp

_LINES = [
    {"annotool": 1, "photos": 1},
    {"tag": ["A", "b"], "synonyms": ["c"], "description": "d", "private": True},
    {"scope": 0, "tags": [["A", "b"]]},
    {
        "file": "a.jpg",
        "fingerprint": "f",
        "done": 0,
        "decisions": [{"tag": ["A", "b"], "verdict": "yes", "source": "typed"}],
    },
]
_CATEGORIES = (
    '<acdsee:categories xmlns:acdsee="http://ns.acdsee.com/iptc/1.0/">&lt;Categories>'
    '&lt;Category Assigned="1">sea&lt;/Category>&lt;/Categories></acdsee:categories>'
)
SAMPLES = {
    "lists.csv": b'file,tags\na.jpg,"sea;A|b\\;c"\nx/b.jpg,\'=1\n',
    "pairs.csv": b"file;tag;verdict;confidence\na.jpg;sea;yes;0,5\nb.jpg;sky;no;1\n",
    "columns.tsv": b"file\tsea\tA|b\na.jpg\t1\t0\nb.jpg\t\t1\n",
    "list.txt": b"[A]\n\tb\n\t\t{c}\nsea\n",
    "backup.jsonl": "\n".join(map(json.dumps, _LINES)).encode(),
    "a.xmp": xmp(_CATEGORIES, subject=["b", "sea"], lightroom=["A|b"], digikam=["A/b"]),
}
_PIECES = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"'\\|;,/<>&[]{}:=-.019\xff"),
    *b"null true 1e999 [] {} \\ud800 \\u0000 &#0; &#x85; &a; <!--x--> <?x?> <rdf:li/>".split(),
    *b'file tags verdict sep=; sep=" \xef\xbb\xbf \xe2\x80\xa8 \xc2\xa0'.split(),
    b' rdf:nodeID="n"',
    b"[" * 2000,
    b"9" * 5000,
]


def damaged(data, random):
    """Return the data with a few stretches removed, repeated, moved or replaced."""
    for _ in range(random.randint(1, 3)):
        start, other = random.randint(0, len(data)), random.randint(0, len(data))
        end = start + random.choice([0, 0, 1, 2, 5, 40])
        piece = random.choice([b"", data[other : other + 20], *random.choices(_PIECES, k=3)])
        data = data[:start] + piece + data[end:]
    return data


def read_or_refuse(path):
    """Read a file as annotool would, and return whether it was accepted."""
    with suppress(AnnotoolError):
        if path.suffix == ".xmp":
            _rewrite(Sidecar(path))
        else:
            candidates = [("a.jpg", 0, "f", False), ("b.jpg", 1, "g", False)]
            records = read_incoming((path, candidates, "", "photos", TableLayout())).records
            assert all(tag.path and all(tag.path) for tag in records.tags)
            assert (records.decisions[:, :2] < [len(records.files), len(records.tags)]).all()
        return True
    return False


def _rewrite(sidecar):
    sidecar_before = sidecar.fields()
    tags = [*keywords_in(sidecar.fields()), ("one", "more")]
    fields = spell_fields(tags, sidecar.fields())
    sidecar.write(fields)
    # A field that cannot be parsed is not among them, and stays as it was.
    assert Sidecar(sidecar.path).fields() == sidecar_before | fields
