-- Times are milliseconds since 1970, UTC. Keys are 64-bit hashes. Hashes are the first 16 bytes of BLAKE3.

-- Facts about the archive itself: its UUID, the analyzer that built the index, the last backup.
CREATE TABLE meta (
    key   TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE sessions (
    row          INTEGER PRIMARY KEY,
    id           TEXT NOT NULL UNIQUE, -- derived from agent and native id; odd for a foreign session
    agent        TEXT NOT NULL,
    native_id    TEXT NOT NULL,
    parent       TEXT,                 -- an id, which need not be in this archive
    relation     TEXT,                 -- 'fork' or 'subagent'
    cwd          TEXT,
    folders      TEXT,                 -- JSON: once it has moved, every folder that it has run in
    project      TEXT,                 -- the git repository, else the folder
    remote       TEXT,
    branch       TEXT,
    model        TEXT,
    root         TEXT,                 -- the agent's folder that it was read from
    started      INTEGER,
    last_active  INTEGER,              -- of its sub-agents too
    -- Each of these five has the time that it was set. The latest wins in every merge.
    head         INTEGER,
    head_at      INTEGER NOT NULL DEFAULT 0,
    title        TEXT,                 -- the agent's
    title_at     INTEGER NOT NULL DEFAULT 0,
    name         TEXT,                 -- the user's
    name_at      INTEGER NOT NULL DEFAULT 0,
    pinned       INTEGER NOT NULL DEFAULT 0,
    pinned_at    INTEGER NOT NULL DEFAULT 0,
    ended        INTEGER NOT NULL DEFAULT 0,
    ended_at     INTEGER NOT NULL DEFAULT 0,
    reported     TEXT,                 -- JSON: tokens that the agent counts only for the whole session
    skipped      TEXT,                 -- JSON: counts of invalid lines and unknown records
    -- The rest is derived.
    opening      TEXT,                 -- the start of the first prompt
    messages     INTEGER NOT NULL DEFAULT 0,
    compactions  INTEGER NOT NULL DEFAULT 0,
    events       INTEGER NOT NULL DEFAULT 0,
    snapshots    INTEGER NOT NULL DEFAULT 0,
    input        INTEGER NOT NULL DEFAULT 0,
    output       INTEGER NOT NULL DEFAULT 0,
    cache_read   INTEGER NOT NULL DEFAULT 0,
    cache_write  INTEGER NOT NULL DEFAULT 0,
    owner        TEXT,                 -- for a sub-agent, the top-level session
    listed       INTEGER NOT NULL DEFAULT 0, -- 0 while the row only holds originals
    linked       INTEGER NOT NULL DEFAULT 0, -- 0 until its forks, parent and sub-agents have been looked for
    revision     INTEGER NOT NULL DEFAULT 0  -- changes with every write, so that sync can skip the rest
);
CREATE INDEX sessions_by_activity ON sessions (last_active);
CREATE INDEX sessions_by_native_id ON sessions (native_id);
CREATE INDEX sessions_by_project ON sessions (project);
CREATE INDEX sessions_by_parent ON sessions (parent) WHERE parent IS NOT NULL;
CREATE INDEX sessions_by_owner ON sessions (owner) WHERE owner IS NOT NULL;
CREATE INDEX sessions_unlinked ON sessions (row) WHERE NOT linked;

-- Each distinct text once.
CREATE TABLE texts (
    id    INTEGER PRIMARY KEY,
    hash  BLOB NOT NULL,    -- of class and text
    class INTEGER NOT NULL, -- 0 dialogue, 1 payload, 2 a tool's arguments, 3 not indexed
    body  NOT NULL          -- TEXT as it stands, or a BLOB holding a zstd frame. Dialogue is always TEXT
);
CREATE INDEX texts_by_hash ON texts (substr(hash, 1, 5));

-- A tree by parent key. Events and snapshots are rows that stand beside it. Number 0 holds the title for the index.
CREATE TABLE messages (
    session     INTEGER NOT NULL REFERENCES sessions,
    number      INTEGER NOT NULL,
    key         INTEGER NOT NULL,
    parent      INTEGER,
    kind        TEXT NOT NULL,
    time        INTEGER NOT NULL,
    text        INTEGER NOT NULL REFERENCES texts,
    tool        TEXT,             -- also an event's type
    call_id     TEXT,
    model       TEXT,
    failed      INTEGER NOT NULL,
    inherited   INTEGER NOT NULL, -- copied from the parent session, where its tokens are counted
    partial     INTEGER NOT NULL, -- a preview, which a later read may replace
    echo        INTEGER NOT NULL, -- our own output, kept out of the index
    input       INTEGER NOT NULL,
    output      INTEGER NOT NULL,
    cache_read  INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    PRIMARY KEY (session, number)
) WITHOUT ROWID;
CREATE UNIQUE INDEX messages_by_key ON messages (session, key);
CREATE INDEX messages_by_text ON messages (text);

-- What each summary stands in for.
CREATE TABLE compactions (
    session   INTEGER NOT NULL REFERENCES sessions,
    summary   INTEGER NOT NULL, -- the key of the summary message
    from_key  INTEGER,          -- the first message covered; NULL is the start
    until_key INTEGER,          -- the first one kept again; NULL is the summary
    author    TEXT,             -- NULL is the agent
    PRIMARY KEY (session, summary)
) WITHOUT ROWID;

CREATE TABLE file_changes (
    session INTEGER NOT NULL REFERENCES sessions,
    message INTEGER NOT NULL, -- the key of the tool result
    path    TEXT NOT NULL,
    change  TEXT NOT NULL,    -- 'created', 'modified' or 'deleted'
    PRIMARY KEY (session, message, path)
) WITHOUT ROWID;

-- Source files, byte for byte. A file that grew gains chunks; one that was rewritten starts a generation.
CREATE TABLE originals (
    id         INTEGER PRIMARY KEY,
    session    INTEGER NOT NULL REFERENCES sessions,
    path       TEXT NOT NULL,    -- below the agent's root
    generation INTEGER NOT NULL,
    transcript INTEGER NOT NULL, -- 0 for a side file
    size       INTEGER NOT NULL,
    hash       BLOB NOT NULL,
    UNIQUE (session, path, generation)
);

CREATE TABLE chunks (
    original INTEGER NOT NULL REFERENCES originals,
    start    INTEGER NOT NULL,
    blob     INTEGER NOT NULL REFERENCES blobs,
    PRIMARY KEY (original, start)
) WITHOUT ROWID;
CREATE INDEX chunks_by_blob ON chunks (blob);

CREATE TABLE blobs (
    id   INTEGER PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE, -- of the plain bytes
    data BLOB NOT NULL         -- a zstd frame
);

-- What was removed, so that imports and sync do not bring it back.
CREATE TABLE tombstones (
    id     TEXT PRIMARY KEY,
    family TEXT NOT NULL, -- the top-level session that it was removed with
    keys   BLOB           -- after a prune, the message keys: any other lifts the tombstone. NULL after a delete
) WITHOUT ROWID;

-- The agents' folders seen so far, because cron has none of the user's variables.
CREATE TABLE roots (
    agent TEXT NOT NULL,
    path  TEXT NOT NULL,
    PRIMARY KEY (agent, path)
) WITHOUT ROWID;

-- The state of each source when it was last read. Emptying this table only costs a slower import.
CREATE TABLE sources (
    key         INTEGER PRIMARY KEY,
    fingerprint INTEGER NOT NULL,
    session     TEXT,            -- NULL for a database of many sessions
    refused     INTEGER NOT NULL -- it broke a limit: only an explicit import tries it again
);

-- Titles that old Claude Code wrote into another session's file. They wait here until the import ends.
CREATE TABLE title_hints (
    folder     TEXT NOT NULL,
    key        INTEGER NOT NULL,
    is_foreign INTEGER NOT NULL,
    title      TEXT NOT NULL,
    PRIMARY KEY (folder, key, is_foreign)
) WITHOUT ROWID;

-- What each sync remote is known to hold of each session.
CREATE TABLE sync_state (
    remote TEXT NOT NULL,
    name   TEXT NOT NULL, -- a session id, or 'memories'
    state  BLOB NOT NULL, -- JSON in a zstd frame
    PRIMARY KEY (remote, name)
);

-- The index: terms from our analyzer, by text id. It and text_facts can be rebuilt from the tables above.
CREATE VIRTUAL TABLE terms USING fts5 (
    document, content = '', contentless_delete = 1, tokenize = "ascii tokenchars '+#^'"
);
INSERT INTO terms (terms, rank) VALUES ('hashsize', 33554432), ('automerge', 16), ('crisismerge', 32);

-- Session, kind and length of each text, 6 bytes each and 1,024 to a row, so that ranking needs no join.
CREATE TABLE text_facts (
    page  INTEGER PRIMARY KEY,
    facts BLOB NOT NULL
);

-- For people at a sqlite3 prompt.
CREATE VIEW dialogue AS
SELECT s.id AS session, m.number, m.kind, datetime(m.time / 1000, 'unixepoch') AS time, t.body AS text
FROM messages m JOIN sessions s ON s.row = m.session JOIN texts t ON t.id = m.text
WHERE t.class = 0 AND m.number > 0;
