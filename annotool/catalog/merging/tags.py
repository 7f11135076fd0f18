"""Which tag here is which tag there, and what both sides' changes to the tags add up to.

Each property of a tag is as the newest version that changed it says, so a rename on one side and a
private switch on the other both hold. Where the sum is no sound tree, it is repaired.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from sqlite3 import Connection
from typing import Any

from annotool.catalog import log
from annotool.catalog.merging.actions import ActionUnion
from annotool.catalog.merging.tables import (
    columns_that_refer,
    read_tables,
    replace_ids,
    work_tables,
)
from annotool.catalog.past_names import PastNames
from annotool.catalog.tag_set import TagSet
from annotool.catalog.vocabulary import Tag, TagId, Vocabulary
from annotool.pacing import paced
from annotool.terms import TagPath, name_key, path_key

_PROPERTIES = [field.name for field in fields(Tag)[1:] if field.name != "synonyms"]
_FATE = ["deleted", "merged_into"]


@dataclass(frozen=True)
class _Version:
    tag: Tag
    deleted: bool = False
    merged_into: TagId | None = None

    def value(self, name: str) -> Any:
        return getattr(self if name in _FATE else self.tag, name)

    def changes_since(self, earlier: "_Version | None") -> str:
        """Return the JSON of `tag_versions.changes`."""
        old = earlier or _Version(Tag(self.tag.id, self.tag.parent, self.tag.name))
        changes = {
            "made": earlier is None,
            "set": [name for name in _PROPERTIES + _FATE if self.value(name) != old.value(name)],
            "added": [word for word in self.tag.synonyms if word not in old.tag.synonyms],
            "dropped": [word for word in old.tag.synonyms if word not in self.tag.synonyms],
        }
        return json.dumps({name: value for name, value in changes.items() if value})

    def changed_as(self, other: "_Version", changes: dict[str, Any]) -> "_Version":
        values = {name: other.value(name) for name in changes.get("set", ())}
        fate = {name: values.pop(name) for name in _FATE if name in values}
        words = [word for word in self.tag.synonyms if word not in changes.get("dropped", ())]
        synonyms = tuple(dict.fromkeys(words + changes.get("added", [])))
        return replace(self, tag=replace(self.tag, synonyms=synonyms, **values), **fate)


@dataclass(frozen=True)
class _Row:
    id: int
    action: int
    is_applied: bool
    changes: str | None
    version: _Version


def _rows(connection: Connection, order: str) -> Iterator[_Row]:
    found = connection.execute(
        f"""SELECT v.id, action, state = 'applied', changes, deleted, merged_into, {log.TAG_COLUMNS}
            FROM tag_versions v JOIN actions ON action = actions.id ORDER BY {order}"""
    )
    for row in paced(found.fetchall()):
        version = _Version(log.as_tag(row[6:]), bool(row[4]), row[5])
        yield _Row(row[0], row[1], row[2], row[3], version)


def note_changes(connection: Connection) -> None:
    """Note what each version changed, while the version before it is still the one it came from."""
    previous: dict[TagId, _Version] = {}
    in_force: dict[TagId, _Version] = {}
    for row in _rows(connection, "v.id"):
        tag = row.version.tag.id
        if row.changes is None:
            changes = row.version.changes_since((in_force if row.is_applied else previous).get(tag))
            connection.execute(
                "UPDATE tag_versions SET changes = ? WHERE id = ?", (changes, row.id)
            )
        previous[tag] = row.version
        if row.is_applied:
            in_force[tag] = row.version


def _uids(connection: Connection) -> dict[str, TagId]:
    query = "SELECT uid, id FROM tags WHERE uid NOT NULL UNION ALL SELECT uid, tag FROM tag_aliases"
    return dict(connection.execute(query))


def match_tags(here: Connection, there: Connection) -> dict[TagId, TagId]:
    """Return the id here of each tag there: by uid or, if made apart, by identifier or path."""
    ours, theirs = _uids(here), _uids(there)
    names: dict[TagId, list[str]] = defaultdict(list)
    for uid, tag in sorted(theirs.items()):
        names[tag].append(uid)
    for uids in paced(names.values()):
        if len(same := sorted({ours[uid] for uid in uids if uid in ours})) > 1:
            _unite(here, same[0], same[1:])
            ours = _uids(here)
    ids = {tag: ours[uid] for uid, tag in theirs.items() if uid in ours}
    known = set(ids.values())
    unknown = [tag for tag in log.read_tags(here) if tag.id not in known]
    by_path = {(tag.parent, name_key(tag.name)): tag.id for tag in unknown}
    by_identifier = {tag.identifier: tag.id for tag in unknown if tag.identifier}
    vocabulary = Vocabulary(log.read_tags(there))
    for tag in paced(dict.fromkeys([*vocabulary, *names])):
        if tag not in ids and (live := vocabulary.get(tag)):
            parent = None if live.parent is None else ids[live.parent]
            twin = by_identifier.get(live.identifier, by_path.get((parent, name_key(live.name))))
            if twin is not None:
                ids[tag] = twin
        if tag not in ids:
            ours[names[tag][0]] = ids[tag] = log.new_tag_id(here, names[tag][0])
    aliases = [(uid, ids[tag]) for uid, tag in theirs.items() if uid not in ours]
    here.executemany("INSERT INTO tag_aliases VALUES (?, ?)", aliases)
    return ids


def paths_here(here: Connection, there: Connection) -> dict[TagPath, TagPath]:
    """Return the path here for the `path_key` of each tag there: empty if it was deleted here."""
    ours, theirs = _uids(here), _uids(there)
    ids = {tag: ours[uid] for uid, tag in theirs.items() if uid in ours}
    other = Vocabulary(log.read_tags(there))
    return _present_paths(here, {other.path(tag): ids.get(tag) for tag in other})


def old_private_names(here: Connection, there: Connection) -> list[TagPath]:
    """Return the paths of the tags here that only bear an earlier name of a private tag there."""
    own, other = Vocabulary(log.read_tags(here)), Vocabulary(log.read_tags(there))
    names, shared = PastNames(there), _uids(there)
    return [
        own.path(tag)
        for uid, tag in paced(_uids(here).items())
        if tag in own and uid not in shared and other.find(own.path(tag)) is None
        if any(old in other and other.is_private(old) for old in names.find(own.path(tag)))
    ]


def paths_by_past_names(here: Connection, paths: list[TagPath]) -> dict[TagPath, TagPath]:
    """Return the same as `paths_here`, for a backup that knows its tags only by their paths."""
    names, own = PastNames(here), Vocabulary(log.read_tags(here))
    present = {path_key(own.path(tag)): tag for tag in own}
    ids = {p: present.get(path_key(p), max(names.find(p), default=None)) for p in paced(paths)}
    return _present_paths(here, ids)


def _present_paths(here: Connection, ids: dict[TagPath, TagId | None]) -> dict[TagPath, TagPath]:
    """ids: the tag here, if any, that each path stood for. Parents come first."""
    fates = {row.version.tag.id: row.version for row in _rows(here, "v.id") if row.is_applied}
    own = Vocabulary(log.read_tags(here))
    paths: dict[TagPath, TagPath] = {}
    for path, found in ids.items():
        key, passed = path_key(path), set()
        while found is not None and found in fates and found not in own and found not in passed:
            passed.add(found)
            found = fates[found].merged_into
        if found is not None and found in own:
            paths[key] = own.path(found)
        else:
            paths[key] = () if passed else (*paths.get(key[:-1], path[:-1]), path[-1])
    return paths


def _unite(here: Connection, tag: TagId, others: list[TagId]) -> None:
    """Make tags one, as a third copy that met them under one name has done."""
    columns = [*columns_that_refer(work_tables(here), "tags"), ("tag_aliases", "tag")]
    replace_ids(here, columns, dict.fromkeys(others, tag))
    for other in others:
        here.execute("INSERT INTO tag_aliases SELECT uid, ? FROM tags WHERE id = ?", (tag, other))
        here.execute("UPDATE tags SET uid = NULL WHERE id = ?", [other])
    wider = {
        scope: log.scope_id(here, TagSet.of([tag, *tags]))
        for scope, tags in read_scopes(here).items()
        if tags.covers(others).any()
    }
    replace_ids(here, columns_that_refer(read_tables(here).values(), "scopes"), wider)


def read_scopes(connection: Connection) -> dict[int, TagSet]:
    rows = connection.execute("SELECT id, tags FROM scopes").fetchall()
    return {scope: TagSet.from_json(tags) for scope, tags in rows}


@dataclass(frozen=True)
class TagMerge:
    """A tag that `action` merged into another, which is now `into`."""

    action: int
    into: TagId


class VocabularySum:
    """Call `save` once the versions of both catalogs are here."""

    def __init__(self, here: Connection, actions: ActionUnion) -> None:
        self._here, self._actions = here, actions
        self._tags: dict[TagId, _Version] = {}
        self._age: dict[TagId, int] = {}
        self._ended_by: dict[TagId, int] = {}
        self._made_private_by: dict[TagId, int] = {}
        self._unmade: dict[TagId, _Version] = {}
        """Tags whose making was undone."""
        rows = [(row, json.loads(row.changes or "{}")) for row in _rows(here, "clock, uid, v.id")]
        for row, changes in paced(sorted(rows, key=lambda item: "made" not in item[1])):
            tag, version = row.version.tag.id, row.version
            first = self._unmade.setdefault(
                tag, _Version(Tag(tag, version.tag.parent, version.tag.name))
            )
            if row.is_applied and changes and version.merged_into != tag:
                self._age.setdefault(tag, len(self._age))
                if "made" in changes and tag not in self._tags:
                    first = _Version(Tag(tag, version.tag.parent, version.tag.name))
                self._tags[tag] = self._tags.get(tag, first).changed_as(version, changes)
                if "merged_into" in changes.get("set", ()):
                    self._ended_by[tag] = row.action
                if "private" in changes.get("set", ()):
                    self._made_private_by[tag] = row.action
            elif "made" in changes:
                self._unmade[tag] = first.changed_as(version, changes)

    def save(self) -> dict[TagId, TagMerge]:
        """Repair the tree, make it the one in force, and return the tags merged into others."""
        summed = dict(self._tags)
        query = f"SELECT DISTINCT tag FROM decisions WHERE verdict >= 0 AND {log.APPLIED}"
        for (tag,) in self._here.execute(query).fetchall():
            self._get(tag)
        self._keep_privacy()
        while self._repair():
            pass
        for tag, version in self._tags.items():
            if version != summed.get(tag):
                self._append(self._actions.repair, version, version.changes_since(summed.get(tag)))
        shown = {tag.id: tag for tag in log.read_tags(self._here)}
        for tag in paced(shown.keys() | self._tags.keys()):
            version = self._tags.get(tag) or _Version(shown[tag], deleted=True)
            if shown.get(tag) != (None if version.deleted else version.tag):
                self._append(self._actions.merge, version, "{}")
        return {
            tag: TagMerge(action, into)
            for tag, action in self._ended_by.items()
            if (into := self._successor(tag)) is not None and into != tag
        }

    def _get(self, tag: TagId) -> _Version:
        """A tag that one side uses stays, although the other has undone its making."""
        if tag not in self._tags:
            self._tags[tag], self._age[tag] = self._unmade[tag], len(self._age)
        return self._tags[tag]

    def _put(self, tag: TagId, **values: Any) -> None:
        self._tags[tag] = replace(self._tags[tag], tag=replace(self._tags[tag].tag, **values))

    def _successor(self, tag: TagId) -> TagId | None:
        """Return the tag, or the one that it was merged into, unless that is deleted."""
        passed: list[TagId] = []
        while (version := self._get(tag)).deleted and version.merged_into is not None:
            if tag in passed:
                # Each was merged into the other: the oldest stays.
                tag = min(passed[passed.index(tag) :], key=self._age.__getitem__)
                self._tags[tag] = _Version(self._tags[tag].tag)
                return tag
            passed.append(tag)
            tag = version.merged_into
        return None if version.deleted else tag

    def _lineage(self, tag: TagId | None) -> list[TagId]:
        """Return the tag and those above it, up to the root or once round a cycle."""
        lineage = []
        while tag is not None and tag not in lineage:
            lineage.append(tag)
            tag = self._get(tag).tag.parent
        return lineage

    def _is_private(self, tag: TagId) -> bool:
        return any(self._tags[part].tag.private for part in self._lineage(tag))

    def _keep_privacy(self) -> None:
        """A tag made private on one side, and merged away on the other, makes its successor so."""
        for tag, action in list(self._ended_by.items()):
            into, switch = self._successor(tag), self._made_private_by.get(tag)
            is_apart = switch is not None and self._actions.are_apart(switch, action)
            if into is not None and is_apart and self._tags[tag].tag.private:
                self._put(into, private=True)

    def _repair(self) -> bool:
        """Mend each orphan, cycle and clash of names once, and tell whether there was any."""
        before = dict(self._tags)
        named: dict[tuple[TagId | None, str], TagId] = {}
        for tag in paced(sorted(self._tags, key=self._age.__getitem__)):
            if self._tags[tag].deleted:
                continue
            lineage, is_private = self._lineage(tag), self._is_private(tag)
            above = (self._successor(part) for part in lineage[1:])
            parent = next((part for part in above if part not in (None, tag)), None)
            if self._tags[lineage[-1]].tag.parent == tag:
                parent = None
            if parent != self._tags[tag].tag.parent:
                self._put(tag, parent=parent)
                if is_private and not self._is_private(tag):
                    self._put(tag, private=True)
            own = self._tags[tag].tag
            if (twin := named.setdefault((parent, name_key(own.name)), tag)) != tag:
                old = self._tags[twin].tag
                self._put(
                    twin,
                    synonyms=tuple(dict.fromkeys(old.synonyms + own.synonyms)),
                    description=old.description or own.description,
                    private=old.private or own.private,
                )
                self._tags[tag] = _Version(own, deleted=True, merged_into=twin)
                self._ended_by[tag] = self._actions.repair
        return self._tags != before

    def _append(self, action: int, version: _Version, changes: str) -> None:
        log.append_tags(self._here, action, [version.tag], version.deleted)
        self._here.execute(
            "UPDATE tag_versions SET changes = ?, merged_into = ? WHERE id = last_insert_rowid()",
            (changes, version.merged_into),
        )
