"""Turning the named regions in files into boxes."""

from collections import defaultdict
from collections.abc import Mapping

from annotool.arrays import IntArray
from annotool.catalog.boxes import TaggedBox, rounded
from annotool.catalog.edit import Edit
from annotool.catalog.labels import as_ids, by_pair
from annotool.catalog.ledger import EMPTY_LEDGER, Ledger, pair_keys
from annotool.catalog.vocabulary import TagId
from annotool.exchange.named_regions import NamedRegion
from annotool.terms import Box, Source, Verdict, name_key


def take_in_regions(
    edit: Edit, regions: Mapping[int, list[NamedRegion]], orientations: IntArray
) -> Ledger:
    """Draw the regions that are new in a photo's files, and erase those that have gone.

    A region that was seen before is left alone, so a box that the curator removed stays away.
    Its name is a yes only where nothing is known of that tag. Return those yeses.
    """
    new: list[tuple[int, str, Box]] = []
    for photo, found in regions.items():
        known = edit.regions_in_files(photo)
        now = {(region.name, rounded(region.upright(orientations[photo]))) for region in found}
        for name, box in sorted(known.keys() - now):
            edit.erase(known[name, box], name)
        new += [(photo, *region) for region in sorted(now - known.keys())]
    if not new:
        return EMPTY_LEDGER

    photos = as_ids([photo for photo, _, _ in new])
    labels = edit.result()
    vocabulary, yeses = labels.vocabulary, set(zip(*labels.yeses(photos), strict=True))
    namesakes = defaultdict(list)
    for each in vocabulary.values():
        namesakes[name_key(each.name)].append(each.id)

    def tag_for(photo: int, name: str) -> TagId:
        """Programs write the name as a keyword too, such as `People|Ann` for the face `Ann`."""
        tags = namesakes[name_key(name)]
        tags = [tag for tag in tags if (photo, tag) in yeses] or tags
        return int(tags[0]) if len(tags) == 1 else edit.tag((name,))

    tags = as_ids([tag_for(photo, name) for photo, name, _ in new])
    for (photo, name, box), tag in zip(new, tags.tolist(), strict=True):
        edit.draw(TaggedBox(photo, tag, box), name)
    labels = edit.result()
    is_open = by_pair(labels.verdicts, photos, tags) == Verdict.UNKNOWN
    is_open &= labels.decisions.find(pair_keys(photos, tags)) < 0
    edit.decide(photos[is_open], tags[is_open], Verdict.YES, Source.FILE)
    return Ledger.of(photos[is_open], tags[is_open], Verdict.YES, Source.FILE, 0).in_force()
