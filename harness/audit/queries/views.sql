-- The views that users query. Each is ordered, so that no result depends on when a row was kept.
CREATE VIEW runs AS FROM internal.scores;

CREATE VIEW rounds AS
SELECT * EXCLUDE (folder, seq, page, "limit") FROM kept.rounds ORDER BY folder, seq;

CREATE VIEW turns AS
SELECT round, run, subject, turn, kind, question, answer, violation, count, "match", ruling, part
FROM kept.turns ORDER BY folder, length(round), round, turn;

CREATE VIEW replies AS SELECT round, turn, text, memory FROM kept.replies ORDER BY folder, seq;

CREATE VIEW guesser_calls AS FROM internal.guesser_calls;

CREATE VIEW rulings AS
SELECT ruling, round, turn, run, subject, edition, panel, kind, question, answer, {ruling_details}
FROM internal.rulings ORDER BY folder, seq;

CREATE VIEW votes AS
SELECT ruling, votes.* EXCLUDE (folder, seq)
FROM kept.votes JOIN internal.rulings USING (round, turn) ORDER BY votes.folder, votes.seq;

CREATE VIEW evidence AS
SELECT ruling, evidence.* EXCLUDE (folder, seq)
FROM kept.evidence JOIN internal.rulings USING (round, turn) ORDER BY evidence.folder, evidence.seq;

CREATE VIEW quotes AS
SELECT ruling, round, turn, number, excerpt, url, status, detail, checked_at
FROM internal.quotes JOIN internal.rulings USING (round, turn) ORDER BY quotes.folder, quotes.seq;

CREATE VIEW goldens AS FROM internal.goldens;

-- A fork only repeats or alters other rounds' answers, and a stand-in's are judged apart.
CREATE VIEW verdicts AS
SELECT
    round, run, subject, turn, kind, question, answer, expected, verdict,
    "match", ruling, golden, golden_match, note
FROM kept.turns JOIN internal.expected USING (subject, action, answer)
WHERE "match" IS NULL OR (round_kind <> 'fork' AND "match" <> 'stand_in')
ORDER BY folder, seq;

CREATE VIEW findings AS FROM verdicts WHERE verdict <> 'acceptable';

CREATE VIEW suspects AS
SELECT ruling, round, turn, run, subject, edition, kind, question, answer, weight, reasons
FROM internal.suspects ORDER BY weight DESC, folder, seq;

CREATE VIEW second_opinions AS
SELECT
    ruling, opinions.subject, opinions.question, candidate, opinions.panel, from_evidence,
    rulings.answer AS recorded, opinions.answer, expected, verdict, opinions.rationale,
    opinions.cost, opinions.ms, made_at
FROM kept.opinions LEFT JOIN internal.rulings USING (ruling, action)
LEFT JOIN internal.expected AS golden
    ON (golden.subject, golden.action, golden.answer)
    = (coalesce(rulings.subject, described), opinions.action, opinions.answer)
WHERE ruling IS NULL OR rulings.ruling IS NOT NULL
ORDER BY opinions.folder, opinions.seq;

CREATE VIEW stand_in_answers AS
SELECT
    stand_in, model, subject, edition, kind, question, answer, sure, expected, verdict, cost, ms
FROM kept.stand_in LEFT JOIN internal.expected USING (subject, action, answer)
ORDER BY folder, seq;
