"""The catalog's tables, as numbered migrations.

`MIGRATIONS[n]` takes a catalog from version n to n + 1. A released entry is never edited.

A table of the curator's work has a column `action REFERENCES actions`. That alone gets it undone,
backed up and merged, provided that:

- each column with the id of a photo, tag, scope or action declares `REFERENCES`, and no such id
  hides in JSON or a blob, since ids differ between catalogs;
- a column `photo_count` means the photos with lower ids, and `folder` a subfolder with its `/`;
- rows are only appended (`Edit.append`), and no table refers to them;
- readers take the rows of applied actions (`log.APPLIED`), and the highest `action` is the newest.

A table that refers to `files` describes this copy's files, and stays behind.
"""

import hashlib

APPLICATION_ID = int.from_bytes(b"anno")


def digest(*values: object) -> str:
    """Return a uid that depends on these values alone. Migrations call it from SQL."""
    return hashlib.sha256(repr(values).encode()).hexdigest()[:32]


_FIRST = """
-- Ids count up from 0 and are never reused or deleted, so they also serve as array indices.
CREATE TABLE photos (id INTEGER PRIMARY KEY);

CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    photo INTEGER REFERENCES photos,  -- NULL until the file has been read
    path BLOB NOT NULL,               -- relative, with '/'; bytes, as not every name is UTF-8
    kind TEXT NOT NULL,
    size INTEGER NOT NULL,
    mtime_ns INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,        -- of the image data alone
    orientation INTEGER NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    taken REAL,
    latitude REAL,
    longitude REAL,
    missing INTEGER NOT NULL,
    problem TEXT NOT NULL,
    keywords TEXT                     -- JSON: what the file and its sidecars last held
);
CREATE INDEX files_by_photo ON files (photo);

CREATE TABLE sittings (id INTEGER PRIMARY KEY, started REAL NOT NULL);

-- Everything below hangs on an action, and counts only while that action is applied.
CREATE TABLE actions (
    id INTEGER PRIMARY KEY,
    sitting INTEGER NOT NULL REFERENCES sittings,
    time REAL NOT NULL,
    title TEXT NOT NULL,
    review_order TEXT,
    size INTEGER NOT NULL DEFAULT 0,
    undoable INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('applied', 'undone', 'abandoned'))
);
CREATE INDEX actions_by_state ON actions (state, undoable);

CREATE TABLE tags (id INTEGER PRIMARY KEY);

CREATE TABLE tag_versions (
    id INTEGER PRIMARY KEY,
    action INTEGER NOT NULL REFERENCES actions,
    tag INTEGER NOT NULL REFERENCES tags,
    parent INTEGER REFERENCES tags,
    name TEXT NOT NULL,
    synonyms TEXT NOT NULL,           -- JSON
    description TEXT NOT NULL,
    suggested INTEGER NOT NULL,
    private INTEGER NOT NULL,
    exclusive INTEGER NOT NULL,
    category INTEGER NOT NULL,
    deleted INTEGER NOT NULL
);
CREATE INDEX tag_versions_by_action ON tag_versions (action);
CREATE INDEX tag_versions_by_tag ON tag_versions (tag);

CREATE TABLE decisions (
    action INTEGER NOT NULL REFERENCES actions,
    photo INTEGER NOT NULL REFERENCES photos,
    tag INTEGER NOT NULL REFERENCES tags,
    verdict INTEGER NOT NULL CHECK (verdict IN (-1, 0, 1)),  -- cleared, no, yes
    source INTEGER NOT NULL,
    confidence REAL,
    PRIMARY KEY (action, photo, tag)
) WITHOUT ROWID;

-- A scope is the set of tags that a done mark speaks for: a JSON list of their ids.
CREATE TABLE scopes (id INTEGER PRIMARY KEY, tags TEXT NOT NULL UNIQUE);

CREATE TABLE done_marks (
    action INTEGER NOT NULL REFERENCES actions,
    photo INTEGER NOT NULL REFERENCES photos,
    scope INTEGER REFERENCES scopes,  -- NULL takes the mark away
    PRIMARY KEY (action, photo)
) WITHOUT ROWID;

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- Which photo each row of a feature file describes.
CREATE TABLE bindings (
    name TEXT PRIMARY KEY,
    signature TEXT NOT NULL,
    photos BLOB NOT NULL              -- little-endian int32, -1 for a row with no photo
);
"""

_SECOND = """
-- A uid names an action or a tag in every copy of the catalog. For rows of format 1 it is derived
-- from what all copies have in common.
ALTER TABLE actions ADD COLUMN uid TEXT;
ALTER TABLE actions ADD COLUMN author TEXT NOT NULL DEFAULT '';
-- The time, raised where needed to pass every earlier action's. Ids are in this order too.
ALTER TABLE actions ADD COLUMN clock REAL NOT NULL DEFAULT 0;
ALTER TABLE actions ADD COLUMN state_changed REAL NOT NULL DEFAULT 0;  -- last undo or redo
ALTER TABLE actions ADD COLUMN merged_by INTEGER REFERENCES actions;   -- the merge that brought it
CREATE TEMP TABLE clocks (id INTEGER PRIMARY KEY, clock REAL);
INSERT INTO clocks SELECT id, max(time) OVER (ORDER BY id) + id * 1e-6 FROM actions;
UPDATE actions SET
    uid = digest(id, time),
    clock = (SELECT clock FROM clocks WHERE clocks.id = actions.id),
    state_changed = (state != 'applied') * time;
DROP TABLE clocks;
CREATE UNIQUE INDEX actions_by_uid ON actions (uid);
CREATE INDEX actions_by_merge ON actions (merged_by);

ALTER TABLE tags ADD COLUMN uid TEXT;
UPDATE tags SET uid = digest(
    id,
    (SELECT min(started) FROM sittings WHERE id = 1),
    (SELECT json_array(id, parent, name) FROM tag_versions WHERE tag = tags.id ORDER BY id)
);
CREATE UNIQUE INDEX tags_by_uid ON tags (uid);

-- A missing photo's heir took over when another file of its picture was found.
ALTER TABLE photos ADD COLUMN heir INTEGER REFERENCES photos;
CREATE INDEX photos_by_heir ON photos (heir) WHERE heir NOT NULL;
-- How many photos there were when a missing photo's picture was last looked for.
ALTER TABLE photos ADD COLUMN sought INTEGER NOT NULL DEFAULT 0;
CREATE TABLE picture_questions (
    photo INTEGER NOT NULL REFERENCES photos,
    candidate INTEGER NOT NULL REFERENCES photos,
    denied INTEGER NOT NULL,
    PRIMARY KEY (photo, candidate)
);
CREATE TABLE former_paths (
    path BLOB NOT NULL,
    photo INTEGER NOT NULL REFERENCES photos,
    PRIMARY KEY (path, photo)
) WITHOUT ROWID;
-- A picture that has been at a former path of `photo`. Other programs may mistake it for that.
CREATE TABLE namesakes (
    fingerprint TEXT NOT NULL,
    photo INTEGER NOT NULL REFERENCES photos,
    PRIMARY KEY (fingerprint, photo)
) WITHOUT ROWID;
CREATE TABLE left_sidecars (
    stem BLOB PRIMARY KEY,            -- the path without '.xmp'
    photo INTEGER NOT NULL REFERENCES photos,
    keywords TEXT NOT NULL
);

-- The curator calls a tag finished. A row with no figures reopens it.
CREATE TABLE finishes (
    action INTEGER NOT NULL REFERENCES actions,
    tag INTEGER NOT NULL REFERENCES tags,
    found INTEGER,
    left_low INTEGER,
    left_high INTEGER,
    photo_count INTEGER
);

UPDATE decisions SET source = 4
    WHERE action IN (SELECT id FROM actions WHERE NOT undoable AND title = 'Read keywords');
-- What a file newly says against the curator. A scan keeps it up, so it hangs on no action.
CREATE TABLE pending_changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    photo INTEGER NOT NULL REFERENCES photos,
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    place INTEGER NOT NULL,           -- in the file itself, or in which of its sidecars
    keyword TEXT NOT NULL,            -- JSON: the path as the file spells it
    spelling TEXT NOT NULL,           -- the same, in lower case
    tag INTEGER REFERENCES tags,
    verdict INTEGER NOT NULL,
    noticed REAL NOT NULL,
    UNIQUE (file, place, spelling)
);
CREATE TABLE settlements (
    action INTEGER NOT NULL REFERENCES actions,
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    change INTEGER NOT NULL           -- its id in pending_changes
);

-- What a file and its sidecars say of its photo. A changed row gets a new id.
CREATE TABLE details (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    file INTEGER NOT NULL UNIQUE REFERENCES files ON DELETE CASCADE,
    title TEXT NOT NULL,
    caption TEXT NOT NULL,
    creator TEXT NOT NULL,
    rights TEXT NOT NULL,
    place TEXT NOT NULL,
    people TEXT NOT NULL,
    camera TEXT NOT NULL,
    rating INTEGER,
    taken REAL,                       -- these three come before the file's own columns
    latitude REAL,
    longitude REAL
);

-- Where in a photo a tag is, in fractions of the upright picture. A box is known by its photo, tag
-- and corners, and a newer row that is not `drawn` takes it away.
CREATE TABLE boxes (
    action INTEGER NOT NULL REFERENCES actions,
    photo INTEGER NOT NULL REFERENCES photos,
    tag INTEGER NOT NULL REFERENCES tags,
    x0 REAL NOT NULL,
    y0 REAL NOT NULL,
    x1 REAL NOT NULL,
    y1 REAL NOT NULL,
    drawn INTEGER NOT NULL,
    region TEXT NOT NULL              -- its name in the photo's file, or '' for the curator's own
);
CREATE INDEX boxes_by_photo ON boxes (photo);

-- A review page, with the model's log-odds for all the photos that it was chosen from.
CREATE TABLE pages (
    action INTEGER NOT NULL REFERENCES actions,
    tag INTEGER NOT NULL REFERENCES tags,
    spot_check INTEGER NOT NULL,
    folder TEXT NOT NULL,
    photo_count INTEGER NOT NULL,
    histogram TEXT NOT NULL           -- JSON: the log-odds, and how many photos had each
);
CREATE INDEX pages_by_action ON pages (action);
CREATE TABLE page_photos (
    action INTEGER NOT NULL REFERENCES actions,
    photo INTEGER NOT NULL REFERENCES photos,
    tag INTEGER NOT NULL REFERENCES tags,
    log_odds REAL NOT NULL,
    chance REAL NOT NULL              -- of being put on the page: 1 unless it was drawn
);
CREATE INDEX page_photos_by_action ON page_photos (action);

-- Merging. The action of a merge has no uid, and undoing it reverses its effects on other actions.
CREATE TABLE merge_effects (
    merge INTEGER NOT NULL REFERENCES actions,
    target INTEGER NOT NULL REFERENCES actions,
    state_before TEXT NOT NULL,
    changed_before REAL NOT NULL,
    state_after TEXT NOT NULL,
    changed_after REAL NOT NULL
);
CREATE INDEX merge_effects_by_merge ON merge_effects (merge);
ALTER TABLE photos ADD COLUMN merged_by INTEGER REFERENCES actions;
-- The uids of tags that were made apart under one name, and have met.
CREATE TABLE tag_aliases (uid TEXT PRIMARY KEY, tag INTEGER NOT NULL REFERENCES tags);
ALTER TABLE tag_versions ADD COLUMN changes TEXT;  -- JSON, or NULL until a merge needs it
ALTER TABLE tag_versions ADD COLUMN merged_into INTEGER REFERENCES tags;
UPDATE tag_versions SET merged_into = (
    SELECT kept.tag FROM tag_versions kept, json_each(kept.synonyms) synonym
    WHERE kept.action = tag_versions.action AND NOT kept.deleted
        AND synonym.value = tag_versions.name
) WHERE deleted AND action IN (SELECT action FROM tag_versions WHERE NOT deleted);
-- A decision of the action `target` that no longer counts.
CREATE TABLE set_aside (
    action INTEGER NOT NULL REFERENCES actions,
    target INTEGER NOT NULL REFERENCES actions,
    photo INTEGER NOT NULL REFERENCES photos,
    tag INTEGER NOT NULL REFERENCES tags
);
CREATE INDEX set_aside_by_pair ON set_aside (photo, tag, target);
-- A decision of the action `target` that a newer one from another copy overruled.
CREATE TABLE disagreements (
    action INTEGER NOT NULL REFERENCES actions,
    target INTEGER NOT NULL REFERENCES actions,
    photo INTEGER NOT NULL REFERENCES photos,
    tag INTEGER NOT NULL REFERENCES tags,
    verdict INTEGER NOT NULL
);

ALTER TABLE tag_versions ADD COLUMN identifier TEXT NOT NULL DEFAULT '';
ALTER TABLE tag_versions ADD COLUMN note TEXT NOT NULL DEFAULT '';
ALTER TABLE tag_versions ADD COLUMN by_name INTEGER NOT NULL DEFAULT 1;
ALTER TABLE tag_versions ADD COLUMN taught TEXT NOT NULL DEFAULT '';
-- From here on an item of scopes.tags may also be [first, last], for a run of ids.
"""

MIGRATIONS: tuple[str, ...] = (_FIRST, _SECOND)
