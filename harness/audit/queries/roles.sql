-- Each role's own votes. A review fixed a ruling if the Oracle erred, and both that role's vote
-- and the final answer are acceptable; it broke one if the reverse holds.
WITH cast_votes AS MATERIALIZED (
    SELECT ruling, role, own.verdict, judged.verdict AS final
    FROM scope.judged
    JOIN (
        SELECT round, turn, role, answer FROM kept.votes WHERE role <> 'validator'
        UNION ALL
        SELECT round, turn, 'validator', answer FROM internal.rulings WHERE kind = 'guess'
    ) AS vote USING (round, turn)
    JOIN internal.expected AS own
        ON (own.subject, own.action, own.answer) = (judged.subject, judged.action, vote.answer)
),
first_votes AS (
    SELECT ruling, verdict = 'acceptable' AS oracle_right FROM cast_votes WHERE role = 'oracle'
)
SELECT
    role AS name,
    unnest(internal.tally(verdict)),
    CASE WHEN role IN ('reviewer', 'judge') THEN
        count(*) FILTER (NOT oracle_right AND verdict = 'acceptable' AND final = 'acceptable')
    END AS fixed,
    CASE WHEN role IN ('reviewer', 'judge') THEN
        count(*) FILTER (oracle_right AND verdict <> 'acceptable' AND final <> 'acceptable')
    END AS broke
FROM cast_votes LEFT JOIN first_votes USING (ruling)
GROUP BY role
ORDER BY list_position(['oracle', 'reviewer', 'judge', 'validator'], role)
