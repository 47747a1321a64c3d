-- A round is touched by its own wrong answers, and by any that rest on a wrong ruling.
WITH wrong AS (
    SELECT round, turn FROM findings WHERE verdict = 'wrong'
    UNION
    SELECT round, turn FROM turns
    WHERE ruling IN (SELECT ruling FROM internal.judged WHERE verdict = 'wrong')
),
by_round AS (SELECT round, count(*) AS wrong FROM wrong GROUP BY round),
covered AS (SELECT round, count(*) AS labelled FROM verdicts GROUP BY round)
SELECT
    run,
    count(*) AS rounds,
    count(wrong) AS rounds_touched,
    coalesce(sum(wrong), 0) AS wrong_answers,
    coalesce(sum(labelled), 0) AS labelled_answers
FROM rounds LEFT JOIN by_round USING (round) LEFT JOIN covered USING (round)
WHERE kind <> 'fork'
GROUP BY run
ORDER BY run
