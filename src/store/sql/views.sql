-- Programs rely on these names and columns: add to them, and never rename or remove one.
-- They are temporary, so they hide the stored tables of the same names.

CREATE TEMP VIEW messages AS
SELECT s.id AS session, m.number, m.kind,
    strftime('%Y-%m-%dT%H:%M:%fZ', m.time / 1000.0, 'unixepoch') AS time,
    m.tool, m.call_id, m.model, m.failed, m.inherited, stored_text(m.text) AS text
FROM main.sessions s JOIN main.messages m ON m.session = s.row
WHERE m.number > 0;

CREATE TEMP VIEW file_changes AS
SELECT s.id AS session, m.number AS message,
    strftime('%Y-%m-%dT%H:%M:%fZ', m.time / 1000.0, 'unixepoch') AS time,
    c.path, c.change
FROM main.sessions s JOIN main.file_changes c ON c.session = s.row
    JOIN main.messages m ON m.session = c.session AND m.key = c.message
WHERE NOT m.inherited;

-- The rest are worked out for a query that reads them.

CREATE TEMP TABLE sessions (
    id TEXT PRIMARY KEY, native_id TEXT, agent TEXT, title TEXT, project TEXT, cwd TEXT,
    branch TEXT, model TEXT, machine TEXT, started TEXT, last_active TEXT, parent TEXT,
    relation TEXT, top_level TEXT, messages INTEGER, pinned INTEGER, is_foreign INTEGER,
    is_listed INTEGER
);

CREATE TEMP TABLE requests (
    session TEXT, time TEXT, model TEXT, input INTEGER, output INTEGER, cache_read INTEGER,
    cache_write INTEGER, cost REAL
);

CREATE TEMP TABLE commands (
    session TEXT, message INTEGER, time TEXT, command TEXT, cwd TEXT, failed INTEGER
);

CREATE TEMP TABLE commits (session TEXT, message INTEGER, time TEXT, hash TEXT, subject TEXT);
