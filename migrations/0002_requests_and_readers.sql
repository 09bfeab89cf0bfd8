-- The version of the reader that gave each message, and the oldest one that any part of a session
-- has come from. 0 is the first release. A session behind this build's reader is read again.
ALTER TABLE messages ADD COLUMN reader INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN reader INTEGER NOT NULL DEFAULT 0;
CREATE INDEX sessions_by_reader ON sessions (agent, reader);

-- What a pruned session's keys are worth: another reader may give other keys to the same lines.
ALTER TABLE tombstones ADD COLUMN reader INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tombstones ADD COLUMN last_active INTEGER;

-- The machine that a session was first archived on, and for a teammate's session, its author.
ALTER TABLE sessions ADD COLUMN machine TEXT;
ALTER TABLE sessions ADD COLUMN author TEXT;

-- 1 for a thread that its agent ran for its own ends, such as a review of an approval.
ALTER TABLE sessions ADD COLUMN helper INTEGER NOT NULL DEFAULT 0;

-- A row for each request to a model. A message's token counts are the sum of its requests.
-- Where an agent's counts grow from one message of a reply to the next, each has a row for its part.
CREATE TABLE requests (
    session          INTEGER NOT NULL REFERENCES sessions,
    message          INTEGER NOT NULL, -- the key of the message that it is billed with
    position         INTEGER NOT NULL, -- among that message's requests
    id               INTEGER,          -- a hash of the provider's id, the same in every replay
    time             INTEGER NOT NULL,
    model            TEXT,
    input            INTEGER NOT NULL,
    output           INTEGER NOT NULL,
    cache_read       INTEGER NOT NULL,
    cache_write      INTEGER NOT NULL,
    cache_write_long INTEGER NOT NULL, -- the part of cache_write that is kept for an hour
    cost             INTEGER,          -- in millionths of a US dollar, where the agent reports it
    replayed         INTEGER NOT NULL DEFAULT 0, -- derived: 1 if this id is counted in another session
    PRIMARY KEY (session, message, position)
) WITHOUT ROWID;

INSERT INTO requests
SELECT session, key, 0, NULL, time, model, input, output, cache_read, cache_write, 0, NULL, 0
FROM messages WHERE input + output + cache_read + cache_write > 0;

CREATE INDEX requests_by_id ON requests (id) WHERE id IS NOT NULL;

-- Bundle records of a type that only a later release knows, kept to be passed on.
CREATE TABLE unknown_records (
    session INTEGER NOT NULL REFERENCES sessions,
    hash    BLOB NOT NULL,
    line    TEXT NOT NULL,
    UNIQUE (session, hash)
);

-- The user's tags and notes. As with names, the latest wins in a merge, so a removed one stays.
CREATE TABLE tags (
    session INTEGER NOT NULL REFERENCES sessions,
    tag     TEXT NOT NULL,
    is_set  INTEGER NOT NULL,
    set_at  INTEGER NOT NULL,
    PRIMARY KEY (session, tag)
) WITHOUT ROWID;

CREATE TABLE notes (
    session INTEGER NOT NULL REFERENCES sessions,
    message INTEGER NOT NULL, -- the key of a message, or 0 for the whole session
    text    TEXT,             -- NULL once it is removed
    set_at  INTEGER NOT NULL,
    PRIMARY KEY (session, message)
) WITHOUT ROWID;

-- Tool payloads of one session, compressed together. The `body` of such a text is an INTEGER:
-- the pack's id << 38, plus its start in the plain bytes << 19, plus its length.
CREATE TABLE packs (
    id         INTEGER PRIMARY KEY,
    first_text INTEGER NOT NULL, -- the ids of its texts lie in this range
    last_text  INTEGER NOT NULL,
    size       INTEGER NOT NULL, -- of the plain bytes
    data       BLOB NOT NULL     -- a zstd frame
);

-- What each passage of dialogue means. It is a cache: emptying it costs only time.
CREATE TABLE vectors (
    text     INTEGER NOT NULL, -- an id in `texts`
    passage  INTEGER NOT NULL, -- its position in the text, from 0
    passages INTEGER NOT NULL, -- how many of the text's passages are to have a vector
    model    INTEGER NOT NULL, -- a hash of the model's files and of the way that texts are cut
    vector   BLOB NOT NULL,    -- a 32-bit float that scales it to length 1, then a byte a dimension
    PRIMARY KEY (text, passage)
) WITHOUT ROWID;

CREATE TRIGGER vectors_go_with_their_text AFTER DELETE ON texts
BEGIN
    DELETE FROM vectors WHERE text = old.id;
END;

-- How far a growing source was parsed. This is a cache too.
CREATE TABLE checkpoints (
    source INTEGER PRIMARY KEY, -- a key of `sources`
    reader INTEGER NOT NULL,
    saved  INTEGER NOT NULL,    -- only the latest few are kept
    hash   BLOB NOT NULL,       -- of the state
    state  BLOB NOT NULL
);

-- What recognises each written form of a redacted secret, without holding it.
CREATE TABLE redactions (
    salt    BLOB NOT NULL,
    length  INTEGER NOT NULL, -- in bytes
    hint    INTEGER NOT NULL, -- 16 bits of a salted rolling hash of its start
    hash    BLOB NOT NULL,    -- of salt and form
    applied INTEGER NOT NULL, -- 0 until all that was held when it came has been redacted
    PRIMARY KEY (salt, hash)
) WITHOUT ROWID;

-- Other keys of held messages. A key that is derived from content changes with a redaction.
CREATE TABLE aliases (
    session INTEGER NOT NULL REFERENCES sessions,
    alias   INTEGER NOT NULL,
    key     INTEGER NOT NULL,
    PRIMARY KEY (session, alias)
) WITHOUT ROWID;

-- The sessions that `list` shows, so that counting them reads no row.
CREATE INDEX sessions_conversations ON sessions (last_active)
WHERE listed AND owner IS NULL
    AND (name NOT NULL OR pinned OR ((messages + events > 0 OR agent = 'sessions') AND NOT helper));

-- Sums for `stats`, all derived. `rolled_up` is the revision at which a session's were made.
ALTER TABLE sessions ADD COLUMN rolled_up INTEGER;
CREATE INDEX sessions_to_roll_up ON sessions (row) WHERE listed AND rolled_up IS NOT revision;

-- What each session has added to the three tables below, so that it can be taken out again.
CREATE TABLE rollup_sessions (
    session INTEGER PRIMARY KEY, -- a row of `sessions`
    project TEXT NOT NULL,       -- here and below, '' stands for none
    remote  TEXT NOT NULL,
    latest  INTEGER,             -- the time of its last message or request
    sums    TEXT NOT NULL        -- JSON
);
CREATE INDEX rollup_sessions_by_project ON rollup_sessions (project, remote, latest);

CREATE TABLE rollup_groups (
    agent       TEXT NOT NULL,
    project     TEXT NOT NULL,
    remote      TEXT NOT NULL,
    model       TEXT NOT NULL,
    members     INTEGER NOT NULL, -- how many sessions add to it; the row goes with the last
    sessions    INTEGER NOT NULL,
    messages    INTEGER NOT NULL,
    bytes       INTEGER NOT NULL,
    input       INTEGER NOT NULL,
    output      INTEGER NOT NULL,
    cache_read  INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    PRIMARY KEY (agent, project, remote, model)
) WITHOUT ROWID;

-- Messages in each quarter of an hour, which is fine enough for the days of any time zone.
CREATE TABLE rollup_days (
    day      INTEGER PRIMARY KEY, -- since 1970, UTC
    quarters BLOB NOT NULL        -- 96 counts of four bytes, little-endian
);

-- The bytes of each top-level session together with its sub-agents.
CREATE TABLE rollup_families (
    id    TEXT PRIMARY KEY,
    bytes INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX rollup_families_by_size ON rollup_families (bytes DESC, id);
