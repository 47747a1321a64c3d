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
ANTI JOIN internal.expected USING (subject, action) WHERE len(reasons) > 0;

-- A round that is recorded again keeps its name, so the id alone would not do.
CREATE VIEW internal.opinions AS
FROM kept.opinions SEMI JOIN internal.rulings USING (ruling, action);

CREATE VIEW internal.quotes AS
SELECT evidence.*, subject, status, detail, checked_at
FROM kept.quotes JOIN kept.evidence USING (url, excerpt)
WHERE split_part(evidence.folder, '/', 2) = subject AND kind = 'quotation';

-- The counts of a `Tally`, for a group of answers.
CREATE MACRO internal.tally(verdict) AS {
    labelled: count(verdict),
    acceptable: count(*) FILTER (verdict = 'acceptable'),
    wrong: count(*) FILTER (verdict = 'wrong'),
    needless_unknown: count(*) FILTER (verdict = 'needless_unknown'),
    outside_set: count(*) FILTER (verdict = 'outside_set')
};

CREATE TABLE internal.guesser_calls (
    round TEXT, run TEXT, turn INT, model TEXT, request TEXT, reply TEXT, reasoning TEXT,
    input_tokens BIGINT, output_tokens BIGINT, cost DOUBLE, ms BIGINT, taken_from TEXT
);
