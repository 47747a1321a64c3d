-- Verdicts on rulings, each counted once: in all, by subject, by panel and by kind.
SELECT
    CASE
        WHEN grouping(subject) = 0 THEN 'subject'
        WHEN grouping(panel) = 0 THEN 'panel'
        WHEN grouping(kind) = 0 THEN 'kind'
        ELSE 'all'
    END AS "by",
    coalesce(subject, panel, kind, 'all') AS name,
    count(verdict) AS labelled,
    count(*) FILTER (verdict = 'acceptable') AS acceptable,
    count(*) FILTER (verdict = 'wrong') AS wrong,
    count(*) FILTER (verdict = 'needless_unknown') AS needless_unknown,
    count(*) FILTER (verdict = 'outside_set') AS outside_set,
    count(*) AS rulings
FROM scope.rulings LEFT JOIN internal.expected USING (subject, action, answer)
GROUP BY GROUPING SETS ((), (subject), (panel), (kind))
ORDER BY "by", name
