-- Each round, with its wrong answers: those that a golden calls wrong, and those that no golden
-- covers but that rest on a wrong ruling. Had a guess been accepted, it would not have counted.
CREATE TABLE scope.touched AS
WITH answers AS (
    SELECT
        round, turn, question, answer, verdict,
        CASE kind
            WHEN 'guess' THEN lag(count, 1, 0) OVER (PARTITION BY round ORDER BY turn) ELSE count
        END AS best,
        coalesce(
            verdict = 'wrong', ruling IN (SELECT ruling FROM scope.judged WHERE verdict = 'wrong')
        ) AS wrong
    FROM scope.turns LEFT JOIN internal.expected USING (subject, action, answer)
),
by_round AS (
    SELECT
        round,
        count(answer) AS answers,
        count(verdict) AS labelled,
        count(*) FILTER (wrong) AS wrong,
        min(turn) FILTER (wrong) AS turn,
        min(best) FILTER (wrong) AS best
    FROM answers GROUP BY round
)
SELECT
    round, run, subject, score, turn,
    CASE WHEN score IS NOT NULL THEN least(score, best) END AS best,
    coalesce(answers, 0) AS answers, coalesce(labelled, 0) AS labelled, coalesce(wrong, 0) AS wrong
FROM scope.rounds LEFT JOIN by_round USING (round)
WHERE kind <> 'fork'
