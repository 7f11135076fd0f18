"""The label rules: what follows from explicit decisions in a tree of tags.

A yes implies its tag's ancestors. A no rules out its tag's descendants. A yes inside an exclusive
group rules out the rest of the group. Where two explicit decisions cannot both hold, the newer one
overrules the older; within one action a yes is never overruled.
"""

from dataclasses import replace

import numpy as np

from annotool.arrays import BoolArray, IntArray
from annotool.catalog.ledger import Ledger, pair_keys
from annotool.catalog.vocabulary import Vocabulary
from annotool.terms import Verdict


def with_ancestors(tags: IntArray, vocabulary: Vocabulary) -> tuple[IntArray, IntArray]:
    """Return the tags and all their ancestors, and the position in `tags` that each came from."""
    levels, origins = [tags], [np.arange(len(tags))]
    while (climbing := (parents := vocabulary.parents[levels[-1]]) >= 0).any():
        levels.append(parents[climbing])
        origins.append(origins[-1][climbing])
    return np.concatenate(levels), np.concatenate(origins)


def overruled(decisions: Ledger, vocabulary: Vocabulary) -> BoolArray:
    """Mark the decisions that a newer one contradicts. There is one entry for each pair."""
    lost = np.zeros(len(decisions), dtype=bool)
    all_tags = decisions.tags
    yeses = np.flatnonzero((decisions.values == Verdict.YES) & (vocabulary.parents[all_tags] >= 0))
    if not len(yeses):
        return lost
    tags, origins = with_ancestors(all_tags[yeses], vocabulary)
    origins = yeses[origins]
    photos, actions = decisions.photos[origins], decisions.actions[origins]

    met = decisions.find(pair_keys(photos, tags))
    clash = (met >= 0) & (decisions.values[met] == Verdict.NO)
    lost[np.where(decisions.actions[met] > actions, origins, met)[clash]] = True

    groups = vocabulary.groups[tags]
    inside = groups >= 0
    contests = pair_keys(photos[inside], groups[inside])
    lost[origins[inside][_has_newer_rival(contests, tags[inside], actions[inside])]] = True
    return lost


def _has_newer_rival(contests: IntArray, choices: IntArray, actions: IntArray) -> BoolArray:
    """Mark the entries for which a later action made another choice in the same contest."""
    contest = np.unique(contests, return_inverse=True)[1]

    def newest(values: IntArray, among: BoolArray) -> IntArray:
        highest = np.full(len(contest), -1, dtype=np.int64)
        np.maximum.at(highest, contest[among], values[among])
        return highest[contest]

    latest = newest(actions, np.ones(len(contest), dtype=bool))
    is_rival = choices != newest(choices, actions == latest)
    return np.where(is_rival, latest, newest(actions, is_rival)) > actions


def implied_yeses(standing: Ledger, vocabulary: Vocabulary) -> tuple[IntArray, IntArray]:
    """Return the photo and the tag of every yes, explicit or implied. A pair may repeat."""
    yeses = standing[standing.values == Verdict.YES]
    tags, origins = with_ancestors(yeses.tags, vocabulary)
    return yeses.photos[origins], tags


def derive(standing: Ledger, vocabulary: Vocabulary, photos: IntArray, tags: IntArray) -> IntArray:
    """Return the verdicts, shape (tags, photos), that follow from decisions on these photos.

    `photos` are sorted and distinct, and so are `tags`, which include their own ancestors.
    """
    verdicts = np.full((len(tags), len(photos)), Verdict.UNKNOWN, dtype=np.int8)
    row = np.full(len(vocabulary.parents), -1)
    row[tags] = np.arange(len(tags))

    noes = standing[(standing.values == Verdict.NO) & (row[standing.tags] >= 0)]
    verdicts[row[noes.tags], np.searchsorted(photos, noes.photos)] = Verdict.NO

    yes_photos, yes_tags = implied_yeses(standing, vocabulary)
    yes_columns = np.searchsorted(photos, yes_photos)
    yes_groups = vocabulary.groups[yes_tags]
    in_tree_order = vocabulary.ids[row[vocabulary.ids] >= 0]
    for tag in in_tree_order[vocabulary.parents[in_tree_order] >= 0] if len(standing) else ():
        own = verdicts[row[tag]]
        own[verdicts[row[vocabulary.parents[tag]]] == Verdict.NO] = Verdict.NO
        if (group := vocabulary.groups[tag]) >= 0:
            chosen_in_group = yes_columns[yes_groups == group]
            own[np.setdiff1d(chosen_in_group, yes_columns[yes_tags == tag])] = Verdict.NO

    asked = row[yes_tags] >= 0
    verdicts[row[yes_tags[asked]], yes_columns[asked]] = Verdict.YES
    return verdicts


def contradicts(own: Ledger, incoming: Ledger, vocabulary: Vocabulary) -> BoolArray:
    """Mark the incoming decisions, one to a pair, that would reverse one of the `own`.

    That includes a yes below a tag that was rejected, a no above one that was given, and a rival
    in an exclusive group.
    """
    if not len(own):
        return np.zeros(len(incoming), bool)
    # Were the own decisions the newer, the label rules would overrule just these.
    both = _as_action(incoming, 0).joined(_as_action(own, 1)).in_force()
    place = both.find(incoming.keys)
    lost = overruled(both, vocabulary)
    reversing: BoolArray = (both.values[place] != incoming.values) | lost[place]
    return reversing


def _as_action(decisions: Ledger, action: int) -> Ledger:
    return replace(decisions, actions=np.full(len(decisions), action, np.int32))
