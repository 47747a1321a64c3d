CREATE VIEW runs AS FROM internal.scores;

CREATE VIEW rounds AS
SELECT * EXCLUDE (file, turns, page) FROM internal.cassettes WHERE kind <> 'ask';

-- `ruling` is the id of the ruling behind an answer, wherever that was made.
CREATE VIEW internal.answers AS
SELECT
    turns.*,
    cassettes.run,
    cassettes.subject,
    cassettes.edition,
    cassettes.kind AS round_kind,
    CASE
        WHEN turns.answer IS NULL OR turns.match IN ('predicted', 'golden', 'altered') THEN NULL
        WHEN turns.match IS NULL THEN turns.round || '#' || turns.turn
        -- A page's round is renamed once its episode is imported.
        ELSE coalesce(renamed.round, turns.source_round) || '#' || turns.source_turn
    END AS ruling
FROM internal.turns
JOIN internal.cassettes USING (round)
LEFT JOIN (
    SELECT page, min(round) AS round FROM internal.cassettes WHERE page IS NOT NULL GROUP BY page
) AS renamed ON renamed.page = turns.source_round;

CREATE VIEW turns AS
SELECT round, run, subject, turn, kind, question, answer, violation, count, "match", ruling
FROM internal.answers;

CREATE VIEW replies AS
SELECT round, turn, text FROM internal.lines WHERE type = 'reply' AND turn <= verified_turns + 1;
