-- Verdicts on rulings, each counted once: in all, by subject, by panel and by kind.
SELECT
    CASE
        WHEN grouping(subject) = 0 THEN 'subject'
        WHEN grouping(panel) = 0 THEN 'panel'
        WHEN grouping(kind) = 0 THEN 'kind'
        ELSE 'all'
    END AS "by",
    coalesce(subject, panel, kind, 'all') AS name,
    unnest(internal.tally(verdict)),
    count(*) AS rulings
FROM scope.rulings LEFT JOIN internal.expected USING (subject, action, answer)
GROUP BY GROUPING SETS ((), (subject), (panel), (kind))
ORDER BY "by", name
