-- Only questions drawn at random say how often a panel errs. Each counts once, however often it
-- was asked, with the share of its rulings that are wrong.
SELECT panel, count(*) AS sampled, sum(wrong) AS wrong, sum(needless) AS needless_unknown
FROM (
    SELECT
        panel,
        avg((verdict = 'wrong')::INTEGER) AS wrong,
        avg((verdict = 'needless_unknown')::INTEGER) AS needless
    FROM internal.judged
    WHERE drawn IS NOT NULL AND kind = 'question'
    GROUP BY panel, drawn
)
GROUP BY panel
ORDER BY panel
