-- The recordings, as `tables.py` gives them. Rows are in the order of `folder` and `seq`.
-- `action` is a question or guess as `spelled` gives it, and `key` is the same for its rewordings.
CREATE TABLE rounds (
    folder TEXT, seq INT, round TEXT, run TEXT, kind TEXT, subject TEXT, number INT, edition TEXT,
    pool TEXT, outcome TEXT, count INT, score INT, cost DOUBLE, ms BIGINT, page TEXT, "limit" INT,
    estimate BOOL
);

CREATE TABLE turns (
    folder TEXT, seq INT, round TEXT, run TEXT, subject TEXT, edition TEXT, round_kind TEXT,
    turn INT, count INT, violation TEXT, kind TEXT, question TEXT, action TEXT, key TEXT,
    exact TEXT, junk BOOL, answer TEXT, "match" TEXT, cites TEXT, origin TEXT, panel TEXT,
    {ruling_details}, ruling TEXT, made BOOL, part TEXT
);

CREATE TABLE replies (folder TEXT, seq INT, round TEXT, turn INT, text TEXT, memory TEXT);

CREATE TABLE votes (
    folder TEXT, seq INT, round TEXT, turn INT, role TEXT, answer TEXT, basis TEXT, rationale TEXT,
    model TEXT, cost DOUBLE, ms BIGINT
);

CREATE TABLE evidence (
    folder TEXT, seq INT, round TEXT, turn INT, number INT, excerpt TEXT, url TEXT, host TEXT,
    kind TEXT, confirmed TEXT
);

CREATE TABLE cases (folder TEXT, seq INT, subject TEXT, round TEXT, packed TEXT);

-- Of what the logs hold, these three have only what stands.
CREATE TABLE stand_in (
    folder TEXT, seq INT, subject TEXT, edition TEXT, kind TEXT, question TEXT, action TEXT,
    key TEXT, answer TEXT, stand_in TEXT, sure BOOL, model TEXT, cost DOUBLE, ms BIGINT
);

-- `ruling` is null for a repeat, and for a question that no round has asked.
CREATE TABLE opinions (
    folder TEXT, seq INT, subject TEXT, ruling TEXT, action TEXT, candidate TEXT, panel TEXT,
    from_evidence BOOL, answer TEXT, rationale TEXT, cost DOUBLE, ms BIGINT, made_at TIMESTAMP,
    question TEXT, described TEXT
);

CREATE TABLE quotes (
    folder TEXT, seq INT, subject TEXT, url TEXT, excerpt TEXT, status TEXT, detail TEXT,
    checked_at TIMESTAMP
);

-- The store's stamp of each folder, when its rows were read.
CREATE TABLE folders (folder TEXT, stamp TEXT);
