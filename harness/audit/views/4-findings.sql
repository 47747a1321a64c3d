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
