-- Every key begins with the author, so that no member's rows can stand in the way of another's.
-- The author has the collation of session_user, or no index would serve a comparison of the two.

-- What a member's session is called among the team. The last digit marks it as foreign.
CREATE FUNCTION sessions.team_id(author text, id text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN left(md5(author || ':' || id), 15) || '1';

CREATE TABLE sessions.session_rows (
    author          text COLLATE "C" NOT NULL,
    id              text NOT NULL,  -- in the author's own archive, as are parent and owner
    parent          text,
    owner           text,           -- for a sub-agent, the top-level session
    agent           text NOT NULL,
    title           text,
    project         text,
    remote          text,
    branch          text,
    model           text,
    machine         text,
    tags            text[] NOT NULL, -- in lower case
    started         timestamptz NOT NULL,
    last_active     timestamptz NOT NULL,
    is_conversation boolean NOT NULL, -- false for what lists leave out
    summary         json NOT NULL,  -- all that a client needs to show it
    messages        integer NOT NULL DEFAULT 0,
    texts           integer NOT NULL DEFAULT 0, -- how many are indexed,
    dialogue        integer NOT NULL DEFAULT 0, -- and how many of those are dialogue
    stamps          jsonb NOT NULL DEFAULT '{}', -- the state in which each archive last sent it
    redacted_for    text[] NOT NULL DEFAULT '{}', -- the sets of redactions that it is known to honour
    PRIMARY KEY (author, id)
);
CREATE INDEX ON sessions.session_rows (sessions.team_id(author, id) text_pattern_ops);
CREATE INDEX ON sessions.session_rows (sessions.team_id(author, owner));
CREATE INDEX ON sessions.session_rows (last_active);
CREATE INDEX ON sessions.session_rows (author, owner) WHERE owner IS NOT NULL;

CREATE TABLE sessions.message_rows (
    author    text COLLATE "C" NOT NULL,
    session   text NOT NULL,
    number    integer NOT NULL,     -- from 1, in the order of arrival; 0 holds the title
    key       text NOT NULL,        -- the same on all of the author's machines
    kind      text NOT NULL,
    time      timestamptz NOT NULL,
    tool      text,
    call      integer,              -- for a result, the number of its call
    is_of_git boolean NOT NULL,     -- the result of a command that names git
    text      text NOT NULL,
    rest      json NOT NULL,        -- the message as a bundle has it, without its text
    -- These decide which of two copies stays.
    digest    text NOT NULL,
    markers   integer NOT NULL,
    reader    integer NOT NULL,
    partial   boolean NOT NULL,
    PRIMARY KEY (author, session, number),
    UNIQUE (author, session, key),
    FOREIGN KEY (author, session) REFERENCES sessions.session_rows ON DELETE CASCADE
);
CREATE INDEX ON sessions.message_rows (time) WHERE is_of_git;

-- Our analyzer's terms, with all that ranking needs to know about their message.
CREATE TABLE sessions.term_rows (
    author  text COLLATE "C" NOT NULL,
    session text NOT NULL,
    number  integer NOT NULL,
    piece   integer NOT NULL,       -- a tsvector is too small for a long text
    kind    text NOT NULL,
    length  integer NOT NULL,
    millis  bigint NOT NULL,
    tool    text,
    prompt  integer,                -- the number of the prompt before it
    terms   tsvector NOT NULL,
    PRIMARY KEY (author, session, number, piece),
    FOREIGN KEY (author, session, number) REFERENCES sessions.message_rows ON DELETE CASCADE
);
-- Every search reads the whole pending list, so it is kept short.
CREATE INDEX ON sessions.term_rows USING gin (terms) WITH (gin_pending_list_limit = 2048);

CREATE TABLE sessions.change_rows (
    author  text COLLATE "C" NOT NULL,
    session text NOT NULL,
    number  integer NOT NULL,       -- of the result that reports it
    path    text NOT NULL,          -- with forward slashes
    name    text NOT NULL,          -- its last part
    change  text NOT NULL,
    time    timestamptz NOT NULL,
    FOREIGN KEY (author, session, number) REFERENCES sessions.message_rows ON DELETE CASCADE
);
CREATE INDEX ON sessions.change_rows (author, session, number);
CREATE INDEX ON sessions.change_rows USING hash (name);

CREATE TABLE sessions.request_rows (
    author           text COLLATE "C" NOT NULL,
    session          text NOT NULL,
    key              text NOT NULL,
    time             timestamptz NOT NULL,
    model            text,
    input            bigint NOT NULL,
    output           bigint NOT NULL,
    cache_read       bigint NOT NULL,
    cache_write      bigint NOT NULL,
    cache_write_long bigint NOT NULL,
    reported_cost    bigint,           -- in millionths of a US dollar, where the agent reports it
    cost             double precision, -- in US dollars, at the author's prices
    is_total         boolean NOT NULL, -- what the agent counts only for the whole session
    PRIMARY KEY (author, session, key),
    FOREIGN KEY (author, session) REFERENCES sessions.session_rows ON DELETE CASCADE
);

-- What an author has taken back, so that another of their machines does not send it again.
CREATE TABLE sessions.withdrawals (
    author text COLLATE "C" NOT NULL,
    id     text NOT NULL,
    reason text NOT NULL,
    since  timestamptz NOT NULL, -- for a private one, when it was tagged
    PRIMARY KEY (author, id)
);

-- A member reads every row, and changes only their own. session_user is the login, which SET ROLE
-- does not change. Members are given no TRUNCATE, which row security does not cover.
DO $$
DECLARE name text;
BEGIN
    FOREACH name IN ARRAY ARRAY[
        'session_rows', 'message_rows', 'term_rows', 'change_rows', 'request_rows', 'withdrawals'
    ] LOOP
        EXECUTE format('
            ALTER TABLE sessions.%1$I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
            CREATE POLICY reading ON sessions.%1$I FOR SELECT USING (true);
            CREATE POLICY adding ON sessions.%1$I FOR INSERT WITH CHECK (author = session_user);
            CREATE POLICY changing ON sessions.%1$I FOR UPDATE USING (author = session_user);
            CREATE POLICY removing ON sessions.%1$I FOR DELETE USING (author = session_user);
            REVOKE ALL ON sessions.%1$I FROM PUBLIC, sessions_member;
            GRANT SELECT, INSERT, UPDATE, DELETE ON sessions.%1$I TO sessions_member', name);
    END LOOP;
END $$;

-- The views are for a team's own queries. Their columns stay, whatever becomes of the tables.
CREATE VIEW sessions.sessions WITH (security_invoker) AS
SELECT sessions.team_id(author, id) AS id, author, agent, title, project, remote, branch, model,
    machine, tags, started, last_active, messages,
    sessions.team_id(author, parent) AS parent, sessions.team_id(author, owner) AS owner
FROM sessions.session_rows;

CREATE VIEW sessions.messages WITH (security_invoker) AS
SELECT sessions.team_id(author, session) AS session, author, number, kind, time, tool, text
FROM sessions.message_rows WHERE number > 0;

CREATE VIEW sessions.file_changes WITH (security_invoker) AS
SELECT sessions.team_id(author, session) AS session, author, number, time, path, change
FROM sessions.change_rows;

CREATE VIEW sessions.requests WITH (security_invoker) AS
SELECT sessions.team_id(r.author, r.session) AS session, r.author, r.time,
    coalesce(r.model, s.model) AS model, r.input, r.output, r.cache_read, r.cache_write, r.cost
FROM sessions.request_rows r JOIN sessions.session_rows s ON (s.author, s.id) = (r.author, r.session);

REVOKE ALL ON sessions.versions FROM PUBLIC, sessions_member;
GRANT USAGE ON SCHEMA sessions TO sessions_member;
GRANT SELECT ON sessions.versions, sessions.sessions, sessions.messages, sessions.file_changes,
    sessions.requests TO sessions_member;
