-- What depends on more than the recordings. `Facts` fills each table when it is first needed.
CREATE SCHEMA internal;

CREATE TABLE internal.scores (
    run TEXT, kind TEXT, guesser TEXT, edition TEXT, rounds INT, planned INT, score DOUBLE,
    ci_low DOUBLE, ci_high DOUBLE, estimate BOOL, rank INT, solve_rate DOUBLE,
    format_compliance DOUBLE, cost DOUBLE, lost_calls INT, credit TEXT, hidden BOOL, note TEXT
);

CREATE TABLE internal.goldens (
    subject TEXT, question TEXT, answer TEXT, random BOOL, labelled_by TEXT, note TEXT, file TEXT,
    line INT, turns INT, disputed BOOL
);

-- The matcher's work: for each question that goldens cover, a row for each possible answer.
CREATE TABLE internal.expected (
    subject TEXT, action TEXT, answer TEXT, expected TEXT, verdict TEXT, golden TEXT,
    golden_match TEXT, note TEXT
);

-- The questions that were drawn at random, and may give an error rate.
CREATE TABLE internal.drawn (subject TEXT, exact TEXT);

CREATE TABLE internal.weights (round TEXT, turn INT, weight DOUBLE, reasons TEXT[]);

CREATE VIEW internal.rulings AS FROM kept.turns WHERE made;

CREATE VIEW internal.suspects AS
FROM internal.rulings JOIN internal.weights USING (round, turn)
ANTI JOIN internal.expected USING (subject, action);

-- An answer is logged again when it is measured, and two git branches may each hold one.
CREATE VIEW internal.stand_in AS
FROM kept.stand_in
QUALIFY row_number() OVER (
    PARTITION BY stand_in, subject, version, edition, action ORDER BY cost DESC NULLS LAST, seq
) = 1;

-- A round that is recorded again keeps its name, so the id alone would not do. The newest stands.
CREATE VIEW internal.opinions AS
FROM kept.opinions SEMI JOIN internal.rulings USING (ruling, action)
QUALIFY row_number() OVER (
    PARTITION BY ruling, panel, from_evidence ORDER BY made_at DESC, seq
) = 1;

-- The newest result stands, but a passing failure erases no other.
CREATE VIEW internal.quotes AS
SELECT evidence.*, subject, status, detail, checked_at
FROM (
    FROM kept.quotes
    QUALIFY row_number() OVER (
        PARTITION BY subject, url, excerpt ORDER BY retry, checked_at DESC, seq DESC
    ) = 1
) AS checks
JOIN kept.evidence USING (url, excerpt)
WHERE split_part(evidence.folder, '/', 2) = subject AND kind = 'quotation';
