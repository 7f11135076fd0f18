"""Each file in `released/` is a real catalog of that format, made by the same steps."""

import shutil
from pathlib import Path

import pytest

from annotool.terms import Source
from annotool.workspace.curating.finding import saved_queries
from annotool.workspace.learning.model_settings import ModelKind, ModelSettings
from annotool.workspace.workspace import Workspace


@pytest.mark.parametrize("version", [1])
def test_catalog_of_each_format_opens_whole(tmp_path, version):
    (tmp_path / ".annotool").mkdir()
    released = Path(__file__).with_name("released") / f"{version}.sqlite"
    shutil.copyfile(released, tmp_path / ".annotool" / "catalog.sqlite")
    with Workspace(tmp_path) as workspace:
        labels, settings = workspace.labels, workspace.catalog.settings
        later, me, _, vienna, sea = labels.vocabulary.values()
        assert workspace.photos.paths.tolist() == ["0.jpg", "1.jpg", "2.jpg", "3.jpg"]
        assert labels.vocabulary.path(vienna.id) == ("Places", "Vienna")
        assert (vienna.synonyms, vienna.description) == (("Wien",), "a city")
        assert (me.private, me.suggested) == (True, False)
        assert labels.verdicts().tolist() == [
            [-1, 1, 1, 1, 0],
            [-1, -1, -1, -1, 1],
            [-1, -1, -1, -1, 0],
            [-1, -1, -1, -1, 1],
        ]
        assert labels.sources(3, sea.id) == Source.THRESHOLD
        assert ModelSettings.load(settings) == ModelSettings(ModelKind.CONTEXT, trust_labels=True)
        assert saved_queries(settings)["coast"].all_of == (sea.id,)
        workspace.catalog.redo()
        assert workspace.labels.verdicts(2, later.id) == 1
