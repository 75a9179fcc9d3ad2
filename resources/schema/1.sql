-- Format 1 of case.db. Every table but `blobs` can be rebuilt by replaying `ledger`.

CREATE TABLE ledger (
    seq INTEGER PRIMARY KEY,
    body TEXT NOT NULL,   -- JSON: what changed, with free text given only by its hash
    texts TEXT NOT NULL,  -- JSON: that free text
    hash TEXT NOT NULL    -- SHA-256 of the previous hash, a line feed and `body`
);
CREATE INDEX ledger_by_item ON ledger (iif(json_valid(body), json_extract(body, '$.id'), NULL));
CREATE TRIGGER ledger_keeps_entries BEFORE DELETE ON ledger
BEGIN SELECT raise(ABORT, 'the ledger is append-only'); END;
CREATE TRIGGER ledger_keeps_its_chain BEFORE UPDATE OF seq, body, hash ON ledger
BEGIN SELECT raise(ABORT, 'the ledger is append-only'); END;

-- `data` is NULL where the bytes are the file evidence/<sha256>.
CREATE TABLE blobs (sha256 TEXT PRIMARY KEY, size INTEGER NOT NULL, data BLOB);

CREATE TABLE info (
    number INTEGER PRIMARY KEY,
    uid TEXT NOT NULL,
    title TEXT NOT NULL,
    tlp TEXT NOT NULL,
    created_at TEXT NOT NULL,
    archived INTEGER NOT NULL,
    generation INTEGER NOT NULL
);

CREATE TABLE sources (
    number INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    path TEXT NOT NULL,
    size INTEGER NOT NULL,
    lines INTEGER NOT NULL,
    sha256 TEXT NOT NULL,
    preserved INTEGER NOT NULL,
    modified_at TEXT NOT NULL,
    attached_at TEXT NOT NULL
);
CREATE INDEX sources_by_name ON sources (name);
CREATE INDEX sources_by_path ON sources (path);

CREATE TABLE conversations (
    number INTEGER PRIMARY KEY,
    title TEXT NOT NULL,
    created_at TEXT NOT NULL,
    archived INTEGER NOT NULL,
    generation INTEGER NOT NULL,
    times_archived INTEGER NOT NULL,
    switches TEXT NOT NULL,
    activated TEXT NOT NULL,
    folded_through TEXT
);

CREATE TABLE turns (
    number INTEGER PRIMARY KEY,
    conversation TEXT,
    generation INTEGER NOT NULL,
    replaces TEXT,
    started_at TEXT NOT NULL,
    model TEXT NOT NULL,
    destination TEXT NOT NULL,
    instructions TEXT NOT NULL,
    instructions_sha256 TEXT NOT NULL,
    stop_reason TEXT,
    cause TEXT NOT NULL,
    ended_at TEXT,
    duration_ms INTEGER NOT NULL,
    steps INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cached_tokens INTEGER NOT NULL,
    schema_tokens INTEGER NOT NULL,
    token_scale INTEGER NOT NULL
);
CREATE INDEX turns_by_conversation ON turns (conversation);
CREATE INDEX open_turns ON turns (number) WHERE stop_reason IS NULL;

CREATE TABLE messages (
    number INTEGER PRIMARY KEY,
    conversation TEXT NOT NULL,
    turn TEXT NOT NULL,
    author TEXT NOT NULL,
    text TEXT NOT NULL,
    reasoning TEXT NOT NULL,
    reasoning_ms INTEGER NOT NULL,
    opaque TEXT NOT NULL,
    condenses TEXT,
    created_at TEXT NOT NULL
);
CREATE INDEX messages_by_conversation ON messages (conversation);
CREATE INDEX messages_by_turn ON messages (turn);

CREATE TABLE calls (
    number INTEGER PRIMARY KEY,
    turn TEXT NOT NULL,
    conversation TEXT,
    message TEXT,
    generation INTEGER NOT NULL,
    asked_by TEXT NOT NULL,
    tool TEXT NOT NULL,
    arguments_raw TEXT NOT NULL,
    wire_id TEXT NOT NULL,
    rerun_of TEXT,
    job TEXT,
    started_at TEXT NOT NULL,
    valid INTEGER,
    integration TEXT,
    system TEXT,
    credential TEXT,
    effects TEXT NOT NULL,
    policy TEXT,
    status TEXT NOT NULL,
    summary TEXT NOT NULL,
    error TEXT,
    error_flag INTEGER NOT NULL,
    partial INTEGER NOT NULL,
    counts TEXT NOT NULL,
    reads TEXT NOT NULL,
    origin TEXT,
    sha256 TEXT,
    size INTEGER NOT NULL,
    lines INTEGER NOT NULL,
    ended_at TEXT,
    duration_ms INTEGER NOT NULL,
    preview TEXT,
    truncated INTEGER NOT NULL
);
CREATE INDEX calls_by_conversation ON calls (conversation);
CREATE INDEX calls_by_turn ON calls (turn);
CREATE INDEX calls_by_file_read ON calls (json_extract(reads, '$[0].path'))
    WHERE json_extract(reads, '$[0].path') IS NOT NULL;
CREATE INDEX calls_of_several_files ON calls (number) WHERE json_array_length(reads) > 1;

CREATE TABLE jobs (
    number INTEGER PRIMARY KEY,
    call TEXT NOT NULL,
    conversation TEXT,
    owner TEXT NOT NULL,
    limit_seconds INTEGER NOT NULL,
    started_at TEXT NOT NULL,
    called_off INTEGER NOT NULL,
    status TEXT NOT NULL,
    ended_at TEXT,
    message TEXT
);
CREATE INDEX open_jobs ON jobs (number) WHERE ended_at IS NULL;
CREATE INDEX untold_jobs ON jobs (conversation) WHERE message IS NULL;

CREATE TABLE schedules (
    number INTEGER PRIMARY KEY,
    conversation TEXT NOT NULL,
    command TEXT NOT NULL,
    every_seconds INTEGER NOT NULL,
    created_at TEXT NOT NULL,
    active INTEGER NOT NULL,
    last_run_at TEXT
);

CREATE TABLE checks (
    number INTEGER PRIMARY KEY,
    turn TEXT NOT NULL,
    message TEXT NOT NULL,
    result TEXT NOT NULL,
    checked_at TEXT NOT NULL
);
CREATE INDEX checks_by_turn ON checks (turn);

CREATE TABLE notes (
    number INTEGER PRIMARY KEY,
    evidence TEXT NOT NULL,
    text TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at TEXT NOT NULL
);
CREATE INDEX notes_by_evidence ON notes (evidence);

CREATE TABLE grants (
    number INTEGER PRIMARY KEY,
    case_uid TEXT NOT NULL,
    destination TEXT NOT NULL,
    conversation TEXT,
    approver TEXT NOT NULL,
    granted_at TEXT NOT NULL
);

CREATE TABLE notices (
    number INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    details TEXT NOT NULL,
    created_at TEXT NOT NULL
);

-- Case memory. No index on text is UNIQUE, because a redaction can make two texts the same.

CREATE TABLE entities (
    number INTEGER PRIMARY KEY,
    generation INTEGER NOT NULL,
    removed INTEGER NOT NULL,
    evidence TEXT NOT NULL,
    links TEXT NOT NULL,
    author TEXT NOT NULL,
    conversation TEXT,
    created_at TEXT NOT NULL,
    writer TEXT NOT NULL,
    kind TEXT NOT NULL,
    value TEXT NOT NULL,
    verdict TEXT NOT NULL,
    tags TEXT NOT NULL
);
CREATE INDEX entities_by_value ON entities (value);

CREATE TABLE relations (
    number INTEGER PRIMARY KEY,
    generation INTEGER NOT NULL,
    removed INTEGER NOT NULL,
    evidence TEXT NOT NULL,
    links TEXT NOT NULL,
    author TEXT NOT NULL,
    conversation TEXT,
    created_at TEXT NOT NULL,
    writer TEXT NOT NULL,
    subject TEXT NOT NULL,
    label TEXT NOT NULL,
    target TEXT NOT NULL
);
CREATE INDEX relations_by_subject ON relations (subject);
CREATE INDEX relations_by_target ON relations (target);

CREATE TABLE findings (
    number INTEGER PRIMARY KEY,
    generation INTEGER NOT NULL,
    removed INTEGER NOT NULL,
    evidence TEXT NOT NULL,
    links TEXT NOT NULL,
    author TEXT NOT NULL,
    conversation TEXT,
    created_at TEXT NOT NULL,
    writer TEXT NOT NULL,
    observation TEXT NOT NULL,
    interpretation TEXT NOT NULL,
    confidence TEXT NOT NULL,
    technique TEXT NOT NULL,
    state TEXT NOT NULL,
    replaces TEXT,
    assessment TEXT
);

CREATE TABLE questions (
    number INTEGER PRIMARY KEY,
    generation INTEGER NOT NULL,
    removed INTEGER NOT NULL,
    evidence TEXT NOT NULL,
    links TEXT NOT NULL,
    author TEXT NOT NULL,
    conversation TEXT,
    created_at TEXT NOT NULL,
    writer TEXT NOT NULL,
    text TEXT NOT NULL,
    answer TEXT
);

CREATE TABLE events (
    number INTEGER PRIMARY KEY,
    generation INTEGER NOT NULL,
    removed INTEGER NOT NULL,
    evidence TEXT NOT NULL,
    links TEXT NOT NULL,
    author TEXT NOT NULL,
    conversation TEXT,
    created_at TEXT NOT NULL,
    writer TEXT NOT NULL,
    text TEXT NOT NULL,
    at TEXT NOT NULL,
    time_text TEXT NOT NULL,
    assumed_zone TEXT NOT NULL
);
CREATE INDEX events_by_time ON events (removed, at);

CREATE TABLE todos (
    number INTEGER PRIMARY KEY,
    generation INTEGER NOT NULL,
    removed INTEGER NOT NULL,
    evidence TEXT NOT NULL,
    links TEXT NOT NULL,
    author TEXT NOT NULL,
    conversation TEXT,
    created_at TEXT NOT NULL,
    writer TEXT NOT NULL,
    title TEXT NOT NULL,
    priority TEXT NOT NULL,
    due TEXT,
    state TEXT NOT NULL
);

CREATE TABLE conflicts (
    number INTEGER PRIMARY KEY,
    item TEXT NOT NULL,
    seen_generation INTEGER NOT NULL,
    entry TEXT NOT NULL,
    writer TEXT NOT NULL,
    created_at TEXT NOT NULL,
    settled INTEGER NOT NULL
);

CREATE TABLE briefs (number INTEGER PRIMARY KEY, turn TEXT NOT NULL, text TEXT NOT NULL);
CREATE INDEX briefs_by_turn ON briefs (turn);
