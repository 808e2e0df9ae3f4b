-- One text serves SQLite and Postgres. Times are RFC 3339 at a fixed width, parties are
-- `kind:name`, and secrets are stored only as hashes. Writers take turns, so ids are MAX + 1.

CREATE TABLE people (
    name          TEXT PRIMARY KEY,
    folded_name   TEXT NOT NULL UNIQUE,
    role          TEXT NOT NULL,
    password_hash TEXT,
    disabled      BOOLEAN NOT NULL,
    created_at    TEXT NOT NULL
);

CREATE TABLE tokens (
    id          BIGINT PRIMARY KEY,
    name        TEXT NOT NULL,
    secret_hash TEXT NOT NULL UNIQUE,
    scopes      TEXT NOT NULL,
    owner       TEXT REFERENCES people (name),
    created_at  TEXT NOT NULL,
    revoked_at  TEXT
);

CREATE TABLE logins (
    secret_hash TEXT PRIMARY KEY,
    person      TEXT NOT NULL REFERENCES people (name),
    expires_at  TEXT NOT NULL
);

CREATE TABLE login_attempts (
    name_hash TEXT NOT NULL,
    address   TEXT NOT NULL,
    at        TEXT NOT NULL
);
CREATE INDEX login_attempts_by_time ON login_attempts (at);

CREATE TABLE setup_links (
    secret_hash TEXT PRIMARY KEY,
    expires_at  TEXT NOT NULL
);

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE sources (
    sha256       TEXT PRIMARY KEY,
    bytes        BYTEA NOT NULL,
    -- The text and its clauses as JSON, as they were split on upload.
    split        TEXT NOT NULL,
    split_sha256 TEXT NOT NULL
);

CREATE TABLE source_versions (
    id          BIGINT PRIMARY KEY,
    name        TEXT NOT NULL,
    version     BIGINT NOT NULL,
    sha256      TEXT NOT NULL REFERENCES sources (sha256),
    uploaded_by TEXT NOT NULL,
    uploaded_at TEXT NOT NULL,
    UNIQUE (name, version)
);
CREATE INDEX source_versions_by_hash ON source_versions (sha256, id);

CREATE TABLE drafts (
    id           BIGINT PRIMARY KEY,
    name         TEXT NOT NULL UNIQUE,
    kind         TEXT NOT NULL,
    latest       BIGINT NOT NULL,
    in_force     BIGINT,
    progress     TEXT NOT NULL,
    -- These three are derived after each change, for lists.
    status       TEXT NOT NULL,
    search_text  TEXT NOT NULL,
    updated_at   TEXT NOT NULL
);
CREATE UNIQUE INDEX drafts_by_folded_name ON drafts (LOWER(name));
CREATE INDEX drafts_by_update ON drafts (updated_at);

-- Whose inbox a draft is in. The party `*` is every reviewer.
CREATE TABLE turns (
    draft_id BIGINT NOT NULL REFERENCES drafts (id),
    party    TEXT NOT NULL,
    since    TEXT NOT NULL,
    PRIMARY KEY (draft_id, party)
);
CREATE INDEX turns_by_party ON turns (party, since);

CREATE TABLE revisions (
    draft_id      BIGINT NOT NULL REFERENCES drafts (id),
    number        BIGINT NOT NULL,
    digest        TEXT NOT NULL,
    source_sha256 TEXT REFERENCES sources (sha256),
    origin        TEXT NOT NULL,
    submitted_by  TEXT NOT NULL,
    -- The submitter if a person, or else the token's owner at the time.
    answerable    TEXT REFERENCES people (name),
    message       TEXT,
    submitted_at  TEXT NOT NULL,
    report        TEXT NOT NULL,
    PRIMARY KEY (draft_id, number)
);
CREATE INDEX revisions_by_source ON revisions (source_sha256);

CREATE TABLE revision_files (
    draft_id BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    path     TEXT NOT NULL,
    content  TEXT NOT NULL,
    PRIMARY KEY (draft_id, revision, path),
    FOREIGN KEY (draft_id, revision) REFERENCES revisions (draft_id, number)
);

CREATE TABLE panel_members (
    draft_id BIGINT NOT NULL REFERENCES drafts (id),
    position BIGINT NOT NULL,
    party    TEXT NOT NULL,
    PRIMARY KEY (draft_id, party)
);

CREATE TABLE rounds (
    draft_id BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    number   BIGINT NOT NULL,
    outcome  TEXT NOT NULL,
    PRIMARY KEY (draft_id, revision),
    FOREIGN KEY (draft_id, revision) REFERENCES revisions (draft_id, number)
);

CREATE TABLE reviews (
    id       BIGINT PRIMARY KEY,
    draft_id BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    reviewer TEXT NOT NULL,
    verdict  TEXT NOT NULL,
    summary  TEXT,
    at       TEXT NOT NULL,
    FOREIGN KEY (draft_id, revision) REFERENCES revisions (draft_id, number)
);
CREATE INDEX reviews_by_draft ON reviews (draft_id, id);

CREATE TABLE threads (
    id          BIGINT PRIMARY KEY,
    draft_id    BIGINT NOT NULL,
    revision    BIGINT NOT NULL,
    author      TEXT NOT NULL,
    rank        TEXT NOT NULL,
    anchor      TEXT NOT NULL,
    quotation   TEXT,
    -- The anchor in the latest revision; NULL once what it pointed at is gone.
    place       TEXT,
    resolved_by TEXT,
    resolved_at TEXT,
    FOREIGN KEY (draft_id, revision) REFERENCES revisions (draft_id, number)
);
CREATE INDEX threads_by_draft ON threads (draft_id, id);

CREATE TABLE comments (
    id        BIGINT PRIMARY KEY,
    thread_id BIGINT NOT NULL REFERENCES threads (id),
    revision  BIGINT NOT NULL,
    author    TEXT NOT NULL,
    body      TEXT NOT NULL,
    at        TEXT NOT NULL
);
CREATE INDEX comments_by_thread ON comments (thread_id, id);

-- The next three tables are a reviewer's private notes. They are no part of the record.
CREATE TABLE unsent_comments (
    id        BIGINT PRIMARY KEY,
    draft_id  BIGINT NOT NULL REFERENCES drafts (id),
    person    TEXT NOT NULL REFERENCES people (name),
    rank      TEXT NOT NULL,
    place     TEXT,
    quotation TEXT,
    body      TEXT NOT NULL
);
CREATE INDEX unsent_comments_by_draft ON unsent_comments (draft_id, id);

CREATE TABLE checked_rows (
    draft_id    BIGINT NOT NULL REFERENCES drafts (id),
    person      TEXT NOT NULL REFERENCES people (name),
    fingerprint TEXT NOT NULL,
    PRIMARY KEY (draft_id, person, fingerprint)
);

CREATE TABLE visits (
    draft_id BIGINT NOT NULL REFERENCES drafts (id),
    person   TEXT NOT NULL REFERENCES people (name),
    revision BIGINT NOT NULL,
    PRIMARY KEY (draft_id, person, revision)
);

CREATE TABLE sign_offs (
    id        BIGINT PRIMARY KEY,
    draft_id  BIGINT NOT NULL,
    revision  BIGINT NOT NULL,
    digest    TEXT NOT NULL,
    signer    TEXT NOT NULL REFERENCES people (name),
    signed_at TEXT NOT NULL,
    receipt   TEXT NOT NULL,
    FOREIGN KEY (draft_id, revision) REFERENCES revisions (draft_id, number)
);
CREATE INDEX sign_offs_by_revision ON sign_offs (draft_id, revision);

-- A revision that gathered all the signatures that it needed.
CREATE TABLE enactments (
    draft_id       BIGINT NOT NULL,
    revision       BIGINT NOT NULL,
    enacted_at     TEXT NOT NULL,
    revoked_by     TEXT REFERENCES people (name),
    revoked_at     TEXT,
    revoked_reason TEXT,
    PRIMARY KEY (draft_id, revision),
    FOREIGN KEY (draft_id, revision) REFERENCES revisions (draft_id, number)
);

CREATE TABLE runs (
    -- A version 7 UUID, which sorts by time.
    id          TEXT PRIMARY KEY,
    draft_id    BIGINT NOT NULL,
    revision    BIGINT NOT NULL,
    digest      TEXT NOT NULL,
    caller      TEXT NOT NULL,
    entry_point TEXT,
    status      TEXT NOT NULL,
    started_at  TEXT NOT NULL,
    inputs      TEXT NOT NULL,
    outputs     TEXT,
    questions   TEXT NOT NULL,
    trace       TEXT NOT NULL,
    FOREIGN KEY (draft_id, revision) REFERENCES enactments (draft_id, revision)
);
CREATE INDEX runs_by_draft ON runs (draft_id, id);
CREATE INDEX runs_awaiting ON runs (id) WHERE status = 'awaiting_judgement';

CREATE TABLE audit_log (
    number        BIGINT PRIMARY KEY,
    at            TEXT NOT NULL,
    actor         TEXT NOT NULL,
    action        TEXT NOT NULL,
    subject       TEXT NOT NULL,
    detail        TEXT NOT NULL,
    previous_hash TEXT NOT NULL,
    hash          TEXT NOT NULL
);
CREATE INDEX audit_log_by_subject ON audit_log (subject, number);

CREATE TABLE idempotency_keys (
    caller       TEXT NOT NULL,
    key          TEXT NOT NULL,
    request_hash TEXT NOT NULL,
    result       TEXT NOT NULL,
    at           TEXT NOT NULL,
    PRIMARY KEY (caller, key)
);
