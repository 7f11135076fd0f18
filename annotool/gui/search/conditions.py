"""A query in words, one removable condition at a time."""

from collections.abc import Iterator
from dataclasses import replace

from annotool.catalog.vocabulary import TagId, Vocabulary
from annotool.gui.widgets.text import isolated
from annotool.media.capture import camera_time
from annotool.terms import Source
from annotool.workspace.curating.finding import Query, Sort, State

DAY = 86_400

STATES = {
    State.ANY: "All photos",
    State.UNTAGGED: "Untagged",
    State.TAGGED: "Tagged",
    State.NOT_DONE: "Not done",
    State.DONE: "Done",
    State.REJECTED: "With rejections",
    State.MISSING: "Missing",
}
SORTS = {
    Sort.NAME: "By name",
    Sort.OLDEST: "Oldest first",
    Sort.NEWEST: "Newest first",
    Sort.ADDED: "Last added",
    Sort.CONFIDENCE: "Likeliest first",
}
SOURCES = {
    Source.TYPED: "Typed",
    Source.REVIEWED: "Reviewed",
    Source.THRESHOLD: "Guessed in bulk",
    Source.IMPORTED: "Imported",
    Source.FILE: "Read from files",
}
RATINGS = {0: "Any", **{stars: f"{'★' * stars} or more" for stars in range(1, 5)}, 5: "★" * 5}


def conditions(query: Query, vocabulary: Vocabulary) -> Iterator[tuple[str, Query]]:
    """Yield each condition that has no control of its own in the bar, and the query without it."""

    def each(tags: tuple[TagId, ...]) -> Iterator[tuple[str, tuple[TagId, ...]]]:
        for tag in filter(vocabulary.__contains__, tags):
            yield isolated(vocabulary[tag].name), tuple(other for other in tags if other != tag)

    for name, rest in each(query.all_of):
        yield f"With {name}", replace(query, all_of=rest)
    for number, (name, rest) in enumerate(each(query.any_of)):
        yield f"{'or' if number else 'Either'} {name}", replace(query, any_of=rest)
    for name, rest in each(query.none_of):
        yield f"Without {name}", replace(query, none_of=rest)
    for name, _ in each(() if query.suggested is None else (query.suggested,)):
        lowest = "" if query.min_confidence is None else f" from {query.min_confidence:.0%}"
        sort = query.cleared().sort
        yield f"Suggested {name}{lowest}", replace(query, suggested=None, sort=sort)
    if query.source is not None:
        yield SOURCES[query.source], replace(query, source=None)
    if query.author:
        yield f"Decided by {isolated(query.author)}", replace(query, author="")
    if query.name:
        yield f"“{isolated(query.name)}”: by file name", replace(query, name="")
    if query.min_rating:
        yield RATINGS[query.min_rating], replace(query, min_rating=0)
    if query.subfolder:
        yield f"In {isolated(query.subfolder)}", replace(query, subfolder="")
    if query.taken_from is not None:
        yield f"From {_day(query.taken_from)}", replace(query, taken_from=None)
    if query.taken_before is not None:
        yield f"Until {_day(query.taken_before - DAY)}", replace(query, taken_before=None)


def _day(seconds: float) -> str:
    return camera_time(seconds).date().isoformat()
