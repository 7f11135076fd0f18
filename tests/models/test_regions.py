import numpy as np
import pytest

from annotool.models import Geometry, OptimalGraph, SemanticContext
from annotool.models.inspection.themes import named_groups
from annotool.models.labels import TrainingLabels
from annotool.models.metrics import mean_average_precision
from annotool.models.numerics.blocks import quiet
from annotool.models.text_prior.matching import RegionIndex
from annotool.models.text_prior.region_classifier import _Classifier
from annotool.models.text_prior.regions import GRID, Regions, record_type
from annotool.terms import Box

PHOTOS, WIDTH = 400, 128
RANDOM = np.random.default_rng(0)
CELLS = np.arange(GRID)[:, None] * 4 // GRID * 4 + np.arange(GRID) * 4 // GRID
"""Sixteen regions in a square. The fourth is at the top right."""
CORNER = Box(11 / GRID, 0, 1, 4 / GRID)


def unit(rows):
    return np.float32(rows / np.linalg.norm(rows, axis=-1, keepdims=True))


THING, SCENE, OTHER = unit(RANDOM.normal(size=(3, WIDTH)))
TRUTH = RANDOM.random((PHOTOS, 2)) < 0.15
PARTS = unit(RANDOM.normal(size=(PHOTOS, 16, WIDTH))) + unit(RANDOM.normal(size=(PHOTOS, 1, WIDTH)))
PARTS[TRUTH[:, 0], 3] += 1.2 * THING
PARTS[TRUTH[:, 1]] += 0.25 * SCENE
PARTS = unit(PARTS)
REGIONS = Regions.pack(unit(PARTS.mean(axis=1)), PARTS, np.tile(CELLS, (PHOTOS, 1, 1)))
GEOMETRY = Geometry.of([REGIONS.wholes()])


def labels(count):
    return np.where(np.arange(PHOTOS)[:, None] < count, TRUTH, -1).astype(np.int8)


def precision(scores, tag=0):
    return mean_average_precision(TRUTH[200:, [tag]], scores[200:, [tag]])


def matches(*names):
    index = RegionIndex(REGIONS)
    return index.matches(index.of_texts(np.array(names)), PHOTOS)


def test_a_photo_takes_under_5_kb():
    assert record_type(768).itemsize + 40 < 5000


def test_packed_regions_give_unbiased_inner_products():
    exact, found = PARTS @ THING, REGIONS.similarities(THING[None])[..., 0]
    assert np.polyfit(exact.ravel(), found.ravel(), 1)[0] == pytest.approx(1, abs=0.05)
    assert np.corrcoef(exact.ravel(), found.ravel())[0, 1] > 0.85
    weights = np.tile(np.eye(16)[3], (PHOTOS, 1, 1))
    np.testing.assert_allclose(REGIONS.pooled(weights)[:, 0] @ THING, found[:, 3], atol=1e-4)


def test_small_thing_is_found_and_placed_by_its_region():
    assert precision(matches(THING).scores) > precision(REGIONS.wholes() @ THING[:, None]) + 0.4
    places = REGIONS[np.flatnonzero(TRUTH[:, 0])].places(THING)
    assert np.mean([place == CORNER for place in places]) > 0.8


def test_photos_that_are_not_encoded_have_no_match_and_no_place():
    records = REGIONS.records.copy()
    records[::2] = np.zeros(1, records.dtype)
    index = RegionIndex(Regions(records))
    found = index.matches(index.of_texts(np.array([THING, SCENE])), PHOTOS)
    assert (np.isnan(found.scores).all(axis=1) == (np.arange(PHOTOS) % 2 == 0)).all()
    assert index.regions[:1].places(THING) == [None]
    model = OptimalGraph().fit(GEOMETRY, labels(200), name_scores=found)
    assert np.isfinite(model.predict_proba()).all()


@pytest.mark.parametrize("estimator", [OptimalGraph, SemanticContext])
def test_labels_teach_what_a_vague_name_means_in_regions(estimator):
    vague = matches(unit(THING + 2 * OTHER), SCENE)
    plain = estimator().fit(GEOMETRY, labels(200), name_scores=vague.scores)
    model = estimator().fit(GEOMETRY, labels(200), name_scores=vague)
    assert precision(model.decision_function()) > precision(plain.decision_function()) + 0.02
    assert unit(model.direction(0)) @ THING > unit(vague.directions[0]) @ THING
    assert model.explain(300, 0).regions != 0 == plain.explain(300, 0).regions


def test_labels_tell_a_scene_from_a_thing():
    found = matches(THING, SCENE)
    weights = [
        _Classifier.fit(found, training, np.ones(len(training.photos), bool), tag).query @ name
        for training in [TrainingLabels.of(labels(PHOTOS), None, None, GEOMETRY.groups)]
        for tag, name in enumerate([THING, SCENE])
    ]
    (*_, thing_mean), (*_, scene_mean) = weights
    assert scene_mean > 0 > thing_mean


def test_one_box_finds_more_than_one_yes_whatever_the_name():
    index, photo = RegionIndex(REGIONS), np.flatnonzero(TRUTH[:, 0])[:1]
    y = np.full((PHOTOS, 1), -1, np.int8)
    y[photo] = 1
    (name,) = index.of_texts(OTHER[None])
    by_yes, by_box = (
        OptimalGraph().fit(GEOMETRY, y, name_scores=index.matches(direction[None], PHOTOS))
        for direction in (name, index.of_boxes(photo, np.array([CORNER]), name))
    )
    assert precision(by_box.decision_function()) > precision(by_yes.decision_function()) + 0.2


def test_themes_are_the_terms_that_photos_show_and_no_tag_covers():
    everyday = unit(np.random.default_rng(1).normal(size=(200, WIDTH)))
    terms, index = np.vstack([everyday[:50], THING, THING]), RegionIndex(REGIONS)
    first, *others = named_groups(index, terms, everyday, TRUTH.T[:0], 5, quiet)
    assert first.term >= 50 > max(group.term for group in others)
    assert TRUTH[first.photos, 0].mean() > 0.9
    assert len(first.photos) > TRUTH[:, 0].sum() / 2
    covered = named_groups(index, terms, everyday, TRUTH.T[:1], 5, quiet)
    assert max(group.term for group in covered) < 50


def by_name_alone(share, strength, count=PHOTOS):
    """Return the truth and the confidences, where a name matches as strongly as real ones do."""
    random = np.random.default_rng(1)
    name = unit(random.normal(size=768))
    truth = np.arange(count) < share * count
    parts = unit(random.normal(size=(count, 16, 768))) + unit(random.normal(size=(count, 1, 768)))
    parts = unit(parts) - 0.06 * name
    parts[truth, :4] += strength * name
    regions = Regions.pack(unit(parts.mean(axis=1)), unit(parts), np.tile(CELLS, (count, 1, 1)))
    index = RegionIndex(regions)
    found = index.matches(index.of_texts(name[None]), count)
    (found.odds[0],) = index.odds(name[None], found.directions)
    model = OptimalGraph().fit([regions.wholes()], np.full((count, 1), -1), name_scores=found)
    return truth, model.confidences_[0]


@pytest.mark.parametrize("share", [0.02, 0.2, 0.5, 0.8])
def test_a_name_makes_its_photos_likely_however_common_they_are(share):
    truth, confidences = by_name_alone(share, 0.36)
    assert np.mean(confidences[truth] >= 0.5) > 0.9
    assert confidences[~truth].max() < 0.5


@pytest.mark.parametrize("count", [2, 30, PHOTOS])
def test_a_name_that_fits_no_photo_makes_none_likely(count):
    assert by_name_alone(0, 0, count)[1].max() < 0.3
