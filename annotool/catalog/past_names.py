"""The names that tags have borne, which files and old backups may still use."""

from collections import defaultdict
from functools import cached_property
from sqlite3 import Connection

from annotool.catalog.log import APPLIED
from annotool.catalog.vocabulary import TagId
from annotool.pacing import paced
from annotool.terms import TagPath, name_key


class PastNames:
    """Reads the history when first asked, so use it within the connection's transaction."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def find(self, path: TagPath) -> set[TagId]:
        """Return the tags that have this path or once had it, deleted ones too."""
        tags = self._bearers.get((None, name_key(path[0])), set())
        for key in map(name_key, path[1:]):
            tags = {child for tag in tags for child in self._bearers.get((tag, key), ())}
        return tags

    @cached_property
    def _bearers(self) -> dict[tuple[TagId | None, str], set[TagId]]:
        bearers = defaultdict(set)
        query = f"SELECT DISTINCT parent, name, tag FROM tag_versions WHERE {APPLIED}"
        for parent, name, tag in paced(self._connection.execute(query)):
            bearers[parent, name_key(name)].add(tag)
        return bearers
