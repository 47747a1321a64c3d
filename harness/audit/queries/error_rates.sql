-- Only questions drawn at random say how often a panel errs. Each counts once, however often it
-- was asked, with the share of its rulings that are at fault.
WITH questions AS (
    SELECT
        panel,
        avg((verdict = 'wrong')::INTEGER) AS wrong,
        avg((verdict = 'needless_unknown')::INTEGER) AS needless,
        avg((verdict <> 'acceptable')::INTEGER) AS faulty
    FROM scope.judged SEMI JOIN internal.drawn USING (subject, exact)
    GROUP BY panel, subject, exact
),
samples AS (
    SELECT panel, count(*) AS sampled, round(sum(wrong), 9) AS wrong,
        round(sum(needless), 9) AS needless_unknown, round(sum(faulty), 9) AS faulty
    FROM questions GROUP BY panel
)
FROM (
    SELECT panel, count(DISTINCT (subject, exact)) AS questions
    FROM scope.rulings WHERE kind = 'question' AND NOT junk GROUP BY panel
)
LEFT JOIN samples USING (panel)
ORDER BY panel
