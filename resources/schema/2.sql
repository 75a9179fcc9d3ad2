-- What format 2 adds to format 1. Each new column has a default, because older ledger entries do not set it.

ALTER TABLE sources ADD COLUMN evidence TEXT;
ALTER TABLE sources ADD COLUMN partial INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sources ADD COLUMN secret INTEGER NOT NULL DEFAULT 0;

ALTER TABLE messages ADD COLUMN assignment TEXT NOT NULL DEFAULT '';

ALTER TABLE calls ADD COLUMN index_key TEXT NOT NULL DEFAULT '';
ALTER TABLE calls ADD COLUMN notes TEXT NOT NULL DEFAULT '[]';
ALTER TABLE calls ADD COLUMN rule_sets TEXT NOT NULL DEFAULT '[]';
ALTER TABLE calls ADD COLUMN affected TEXT NOT NULL DEFAULT '';
CREATE INDEX measures_by_arguments ON calls (arguments_raw) WHERE tool = 'events__measure';

ALTER TABLE findings ADD COLUMN severity TEXT;
ALTER TABLE findings ADD COLUMN key TEXT NOT NULL DEFAULT '';
ALTER TABLE findings ADD COLUMN affected TEXT NOT NULL DEFAULT '';
ALTER TABLE findings ADD COLUMN challenge TEXT;

ALTER TABLE todos ADD COLUMN key TEXT NOT NULL DEFAULT '';
ALTER TABLE todos ADD COLUMN examination TEXT;

ALTER TABLE events ADD COLUMN affected TEXT NOT NULL DEFAULT '';

CREATE TABLE source_options (
    number INTEGER PRIMARY KEY,
    source TEXT,
    path TEXT NOT NULL,
    year INTEGER NOT NULL,
    time_zone TEXT NOT NULL,
    date_order TEXT NOT NULL,
    encoding TEXT NOT NULL,
    author TEXT NOT NULL,
    changed_at TEXT NOT NULL
);
CREATE INDEX source_options_by_source ON source_options (source, path);

CREATE TABLE dismissals (
    number INTEGER PRIMARY KEY,
    rule_id TEXT NOT NULL,
    ref TEXT NOT NULL,
    source_sha256 TEXT NOT NULL,
    program TEXT NOT NULL,
    reason TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at TEXT NOT NULL,
    withdrawn_by TEXT,
    withdrawn_at TEXT
);

CREATE TABLE marks (
    number INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    records TEXT NOT NULL,
    sources TEXT NOT NULL,
    index_key TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at TEXT NOT NULL
);

CREATE TABLE saved_views (
    number INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    view TEXT NOT NULL,
    author TEXT NOT NULL,
    saved_at TEXT NOT NULL,
    removed INTEGER NOT NULL
);

CREATE TABLE view_exports (
    number INTEGER PRIMARY KEY,
    view TEXT NOT NULL,
    path TEXT NOT NULL,
    rows INTEGER NOT NULL,
    file_sha256 TEXT NOT NULL,
    author TEXT NOT NULL,
    exported_at TEXT NOT NULL
);

CREATE TABLE report_plans (
    number INTEGER PRIMARY KEY,
    section_order TEXT NOT NULL,
    sections_off TEXT NOT NULL,
    finding_order TEXT NOT NULL,
    findings_off TEXT NOT NULL,
    title TEXT NOT NULL,
    prepared_by TEXT NOT NULL,
    prepared_for TEXT NOT NULL,
    summary TEXT NOT NULL,
    recommendations TEXT NOT NULL,
    summary_seq INTEGER NOT NULL,
    summary_message TEXT NOT NULL,
    proposed_message TEXT NOT NULL,
    proposed_text TEXT NOT NULL
);
