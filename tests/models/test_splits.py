import numpy as np

from annotool.models.splits import group_folds, per_tag_split, random_split

LABELS = np.vstack([np.eye(3, dtype=np.int8)[np.arange(30) % 3], np.full((5, 3), -1)])


def test_random_split_hides_every_test_label_and_skips_unlabelled_rows():
    split = random_split(LABELS, 8, seed=1)
    assert len(split.train) == 8
    assert sorted([*split.train, *split.test]) == list(range(30))
    assert (split.shown(LABELS)[split.test] == -1).all()
    assert (split.shown(LABELS)[split.train] == LABELS[split.train]).all()


def test_larger_sample_contains_the_smaller():
    assert set(random_split(LABELS, 5, 3).train) < set(random_split(LABELS, 9, 3).train)


def test_per_tag_split_takes_as_many_rows_of_each_class():
    assert LABELS[per_tag_split(LABELS, 3, seed=0).train].sum(axis=0).tolist() == [3, 3, 3]


def test_folds_hold_each_row_out_once_and_with_its_group():
    groups = np.arange(35) // 3
    folds = group_folds(LABELS, groups, 4)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(30))
    assert not any(set(groups[fold.train]) & set(groups[fold.test]) for fold in folds)
