from dataclasses import replace

import pytest

from annotool import open_collection
from annotool.catalog.vocabulary import Vocabulary
from annotool.errors import AnnotoolError
from annotool.exchange.incoming import read_records
from annotool.exchange.skos import read_skos
from annotool.gui.state.completion import Completion
from annotool.workspace.curating import organising, tagging
from annotool.workspace.curating.locked_vocabulary import set_locked
from tests.exchange.keyworded import xmp
from tests.media.pictures import save_photo

TURTLE = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix : <http://example.org/> .
:scheme a skos:ConceptScheme ; skos:prefLabel "Nature"@en .
:heron a skos:Concept ; skos:prefLabel "Reiher"@de, "Heron"@en-GB ; skos:altLabel "Ardea" ;
    skos:broader :birds ; skos:scopeNote "Not egrets, née bitterns."@en .
:birds a skos:Concept ; skos:prefLabel "Birds"@en .
:animals a skos:Concept ; skos:prefLabel "Animals"@en ; skos:narrower :birds, :tiger .
:tiger a skos:Concept ; skos:prefLabel "tiger"@en .
"""
RDF_XML = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE rdf:RDF [<!ENTITY ex "http://example.org/">]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
 xmlns="http://www.w3.org/2004/02/skos/core#" xmlns:xl="http://www.w3.org/2008/05/skos-xl#">
<Concept rdf:about="&ex;heron"><prefLabel xml:lang="en">Heron</prefLabel>
 <prefLabel xml:lang="de">Reiher</prefLabel><altLabel>Ardea</altLabel>
 <scopeNote>Not egrets, née bitterns.</scopeNote><broader rdf:resource="&ex;birds"/></Concept>
<Concept rdf:about="&ex;birds"><broader rdf:resource="&ex;animals"/>
 <xl:prefLabel><xl:Label><xl:literalForm>Birds</xl:literalForm></xl:Label></xl:prefLabel></Concept>
<Concept rdf:about="&ex;animals"><prefLabel xml:lang="en">Animals</prefLabel></Concept>
<Concept rdf:about="&ex;tiger"><prefLabel xml:lang="en">tiger</prefLabel>
 <broader rdf:resource="&ex;animals"/></Concept>
</rdf:RDF>"""


@pytest.fixture
def collection(tmp_path):
    for seed, name in enumerate("abc"):
        save_photo(tmp_path / f"{name}.jpg", seed)
    (tmp_path / "nature.ttl").write_text(TURTLE, encoding="utf-8")
    with open_collection(tmp_path) as opened:
        opened.import_tags(tmp_path / "nature.ttl")
        yield opened


def exported(collection, form="csv"):
    collection.export(path := collection.workspace.folder / "out.csv", form)
    return path.read_text(encoding="utf-8").splitlines()


def test_skos_says_the_same_in_each_syntax_and_is_known_by_its_identifiers(collection, tmp_path):
    workspace = collection.workspace
    heron = workspace.labels.vocabulary[workspace.labels.vocabulary.find(("Ardea",))]
    assert workspace.labels.vocabulary.path(heron.id) == ("Animals", "Birds", "Heron")
    assert (heron.identifier, heron.note) == (
        "http://example.org/heron",
        "Not egrets, née bitterns.",
    )
    assert (set(heron.synonyms), len(workspace.labels.vocabulary)) == ({"Reiher", "Ardea"}, 4)

    organising.change_tag(
        workspace, replace(workspace.labels.vocabulary[heron.parent], name="Aves")
    )
    before = dict(workspace.labels.vocabulary)
    (tmp_path / "nature.rdf").write_bytes(RDF_XML.encode("latin-1"))
    collection.import_tags(tmp_path / "nature.rdf", overwrite=True)
    assert {t: replace(v, synonyms=()) for t, v in workspace.labels.vocabulary.items()} == {
        t: replace(v, synonyms=()) for t, v in before.items()
    }


def test_a_cycle_and_two_terms_of_one_name_lose_no_concept(tmp_path):
    (path := tmp_path / "a.ttl").write_text(
        TURTLE.partition(":scheme")[0]
        + ':a skos:prefLabel "a"; skos:broader :b . :b skos:prefLabel "b"; skos:broader :a .'
        + ':c skos:prefLabel "A"; skos:broader :b .'
    )
    assert [tag.path for tag in read_skos(path).tags] == [("b",), ("b", "a"), ("b", "A (c)")]
    path.write_text(TURTLE[:-20], encoding="utf-8")
    with pytest.raises(AnnotoolError, match="cannot be read as SKOS"):
        read_skos(path)


def test_a_plain_name_joins_its_only_match_from_a_table_a_file_or_a_script(collection, tmp_path):
    (tmp_path / "tags.csv").write_text("file,tags\na.jpg,heron\n")
    collection.import_tags(tmp_path / "tags.csv")
    (tmp_path / "b.jpg.xmp").write_bytes(xmp(subject=["Heron"]))
    collection.index()
    collection.add_tags("Heron", "c.jpg")
    assert collection.files("Animals|Birds|Heron") == ["a.jpg", "b.jpg", "c.jpg"]
    assert len(collection.workspace.labels.vocabulary) == 4

    collection.add_tags("Ships|Heron")
    collection.add_tags("Heron")
    assert len(collection.workspace.labels.vocabulary) == 7


def test_a_flat_keyword_joins_a_path_that_the_same_scan_finds_later(tmp_path):
    save_photo(tmp_path / "a.jpg", 0, xmp=xmp(subject=["Heron"]))
    save_photo(tmp_path / "b.jpg", 1, xmp=xmp(lightroom=["Birds|Heron"]))
    with open_collection(tmp_path) as collection:
        assert collection.files("Birds|Heron") == ["a.jpg", "b.jpg"]


def test_a_locked_vocabulary_gains_terms_only_deliberately(collection, tmp_path):
    workspace = collection.workspace
    offers = Completion(workspace.labels.vocabulary).offers("tigre")
    assert [offer.path for offer in offers] == [("tigre",), ("Animals", "tiger")]
    assert Completion(workspace.labels.vocabulary, locked=True).offers("tigre") == offers[1:]

    set_locked(workspace, True)
    (tmp_path / "tags.csv").write_text("file,tags\na.jpg,tigre;Heron\n")
    with pytest.raises(AnnotoolError, match=r"lacks “tigre” \(but has “Animals\|tiger”\)"):
        collection.import_tags(tmp_path / "tags.csv")
    with pytest.raises(AnnotoolError, match="locked"):
        collection.add_tags("tigre", "a.jpg")
    (tmp_path / "b.jpg.xmp").write_bytes(xmp(subject=["tigre", "tiger"]))
    assert list(map(str, collection.index().pending)) == ["b.jpg: the file has tigre"]
    assert len(workspace.labels.vocabulary) == 4
    collection.add_tags("otter")
    collection.add_tags("otter", "a.jpg")


def test_a_done_mark_costs_the_same_with_any_vocabulary(collection):
    workspace = collection.workspace
    collection.add_tags([f"Terms|{number}" for number in range(3000)])
    before = workspace.location.catalog.stat().st_size
    for number in range(10):
        collection.add_tags(f"new {number}")
        tagging.set_done(workspace, [number % 3], True)
    assert workspace.location.catalog.stat().st_size - before < 30_000
    assert (workspace.labels.verdicts(0) == 0).all()
    collection.export(backup := workspace.folder / "backup.jsonl")
    assert backup.read_text(encoding="utf-8").count('"extends"') == 2
    assert sorted(map(len, read_records(backup).done)) == [3013, 3014, 3015]
    collection.undo(), collection.undo()
    vocabulary = workspace.labels.vocabulary
    assert vocabulary.find(("new 9",)) is None
    assert list(vocabulary) == list(Vocabulary(vocabulary.values()))


@pytest.mark.parametrize(
    ("form", "lines"),
    [
        ("csv", ["file,tags,identifiers", 'a.jpg,"Animals|tiger;zoo","http://example.org/tiger;"']),
        (
            "pairs",
            [
                "file,tag,verdict,source,identifier",
                "a.jpg,Animals|tiger,yes,typed,http://example.org/tiger",
            ],
        ),
    ],
)
def test_identifiers_go_out_in_tables_that_read_back(collection, tmp_path, form, lines):
    collection.add_tags(["tiger", "zoo"], "a.jpg")
    assert exported(collection, form)[:2] == lines
    collection.undo()
    imported = collection.import_tags(tmp_path / "out.csv")
    assert (imported.yeses, imported.new_tags) == (2, 1)
