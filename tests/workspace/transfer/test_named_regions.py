import numpy as np
import pytest
from PIL import Image, ImageOps

from annotool.exchange.named_regions import NamedRegion
from annotool.terms import Box, Verdict
from annotool.workspace.curating import pointing, tagging
from annotool.workspace.transfer.keywords import read_keywords
from annotool.workspace.workspace import Workspace

IN_ATTRIBUTES = """<rdf:li><rdf:Description mwg-rs:Name="{}" mwg-rs:Type="{}">
<mwg-rs:Area stArea:x="{}" stArea:y="0.5" stArea:w="0.2" stArea:h="0.4"/>
</rdf:Description></rdf:li>"""
IN_ELEMENTS = """<rdf:li rdf:parseType="Resource"><mwg-rs:Name>{}</mwg-rs:Name>
<mwg-rs:Type>{}</mwg-rs:Type><mwg-rs:Area rdf:parseType="Resource"><stArea:x>{}</stArea:x>
<stArea:y>0.5</stArea:y><stArea:w>0.2</stArea:w><stArea:h>0.4</stArea:h></mwg-rs:Area></rdf:li>"""
SIDECAR = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description
 xmlns:lr="http://ns.adobe.com/lightroom/1.0/" xmlns:stArea="http://ns.adobe.com/xmp/sType/Area#"
 xmlns:mwg-rs="http://www.metadataworkinggroup.com/schemas/regions/">
<lr:hierarchicalSubject><rdf:Bag><rdf:li>People|Ann</rdf:li></rdf:Bag></lr:hierarchicalSubject>
<mwg-rs:Regions rdf:parseType="Resource"><mwg-rs:RegionList><rdf:Bag>{}</rdf:Bag>
</mwg-rs:RegionList></mwg-rs:Regions></rdf:Description></rdf:RDF></x:xmpmeta>"""
ANN, REX = ("Ann", "Face", 0.2), ("Rex", "Pet", 0.95)


@pytest.fixture
def workspace(folder):
    with Workspace(folder) as opened:
        yield opened


def boxes_after(workspace, *regions, form=IN_ATTRIBUTES):
    text = SIDECAR.format("".join(form.format(*region) for region in regions))
    workspace.path(2).with_suffix(".jpg.xmp").write_text(text, encoding="utf-8")
    read_keywords(workspace)
    labels = workspace.labels
    return {labels.vocabulary.path(each.tag): each.box for each in labels.boxes_on(2)}


@pytest.mark.parametrize("form", [IN_ATTRIBUTES, IN_ELEMENTS], ids=["attributes", "elements"])
def test_named_regions_become_boxes_of_the_keywords_tag_or_a_new_one(workspace, form):
    unusable = ("", "Face", 0.5), ("AF point", "Focus", 0.5), ("Bo", "Face", "nan"), ("Cy", "", 7)
    assert boxes_after(workspace, ANN, REX, *unusable, form=form) == {
        ("People", "Ann"): (0.1, 0.3, 0.3, 0.7),
        ("Rex",): (0.85, 0.3, 1, 0.7),
    }
    assert list(boxes_after(workspace, REX, form=form)) == [("Rex",)]


def test_a_region_never_reverses_the_curator(workspace):
    (rex,) = tagging.add_tags(workspace, [], [("Rex",)])
    tagging.decide(workspace, 2, rex, Verdict.NO)
    assert list(boxes_after(workspace, ANN, REX)) == [("People", "Ann")]
    pointing.remove_box(workspace, workspace.labels.boxes_on(2)[0])
    assert list(boxes_after(workspace, REX, ANN, ("Cy", "Face", 0.5))) == [("Cy",)]
    assert workspace.labels.verdicts(2, rex) == Verdict.NO


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_region_turns_with_its_picture(orientation):
    picture = Image.new("L", (20, 10))
    picture.paste(255, (2, 2, 6, 5))
    picture.getexif()[0x0112] = orientation
    turned = ImageOps.exif_transpose(picture)
    box = NamedRegion("Ann", Box(0.1, 0.2, 0.3, 0.5)).upright(orientation)
    assert np.multiply(box, turned.size * 2) == pytest.approx(turned.getbbox())
