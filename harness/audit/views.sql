-- The views that users query. `internal` holds the tables that Python fills.
CREATE VIEW runs AS FROM internal.scores;

CREATE VIEW rounds AS SELECT * EXCLUDE (page) FROM internal.rounds;

-- A page's round is renamed once its episode is imported, and answers may cite the old name.
CREATE VIEW internal.answers AS
SELECT turns.* REPLACE (coalesce(renamed.round || '#' || split_part(ruling, '#', 2), ruling) AS ruling)
FROM internal.turns
LEFT JOIN (
    SELECT page, min(round) AS round FROM internal.rounds WHERE page IS NOT NULL GROUP BY page
) AS renamed ON renamed.page = split_part(ruling, '#', 1);

CREATE VIEW turns AS
SELECT round, run, subject, turn, kind, question, answer, violation, count, "match", ruling
FROM internal.answers;

CREATE VIEW replies AS FROM internal.replies;

CREATE VIEW rulings AS
SELECT
    ruling, round, turn, run, subject, edition, panel, kind, question, answer,
    rationale, model, cost, cost_estimated, ms, fills
FROM internal.answers SEMI JOIN internal.made USING (round, turn);

CREATE VIEW votes AS SELECT ruling, votes.* FROM internal.votes JOIN rulings USING (round, turn);

CREATE VIEW evidence AS
SELECT ruling, evidence.* FROM internal.evidence JOIN rulings USING (round, turn);

CREATE VIEW goldens AS FROM internal.goldens;

-- Every answer that a golden covers. `internal.expected` is the matcher's work: for each covered
-- question, a row for each possible answer. A fork only repeats or alters other rounds' answers.
CREATE VIEW verdicts AS
SELECT
    round, run, subject, turn, kind, question, answer, expected, verdict,
    "match", ruling, golden, golden_match, note
FROM internal.answers
JOIN internal.expected USING (subject, question, answer)
WHERE round_kind <> 'fork' OR "match" IS NULL;

CREATE VIEW findings AS FROM verdicts WHERE verdict <> 'acceptable';

CREATE VIEW internal.judged AS
FROM rulings JOIN internal.expected USING (subject, question, answer);
