import numpy as np

from annotool.features.metadata_view import describe_metadata


def distances(count, taken=np.nan, latitudes=np.nan, longitudes=np.nan, folders=None):
    """Return the distance from the first photo to each of the others."""
    columns = (
        np.broadcast_to(np.array(each, float), count) for each in (taken, latitudes, longitudes)
    )
    rows = describe_metadata(*columns, folders or [""] * count)
    assert np.isfinite(rows).all()
    return np.linalg.norm(rows[1:] - rows[0], axis=1)


def test_distance_tells_a_minute_from_an_hour_a_week_and_years():
    gaps = np.array([0, 60, 3600, 7.3 * 86400, 3.4 * 365 * 86400])
    assert (np.diff(distances(5, taken=1.6e9 + gaps), prepend=0) > 0.1).all()


def test_distance_tells_a_street_from_a_town_a_country_and_a_continent():
    found = distances(5, latitudes=48 + np.array([0, 0.0005, 0.03, 1, -50]), longitudes=16)
    assert (np.diff(found, prepend=0) > 0.1).all()


def test_date_line_is_no_gap():
    assert distances(2, latitudes=0, longitudes=[179.99999, -179.99999])[0] < 0.02


def test_folders_are_as_near_as_they_are_related():
    same, sibling, stranger = distances(4, folders=["2020/trip/a"] * 2 + ["2020/trip/b", "x/y/z"])
    assert same == 0 < sibling < stranger


def test_photo_without_a_time_is_equally_far_from_all_times():
    found = distances(4, taken=[np.nan, 0, 1e9, 1.7e9])
    np.testing.assert_allclose(found, found[0], rtol=1e-5)
