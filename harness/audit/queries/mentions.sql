-- What each folder's recordings mention: the rounds that they cite, the actions that goldens cover
-- and the quotes that were looked for.
FROM (
    SELECT folder, list(DISTINCT source) AS sources
    FROM (SELECT folder, unnest(sources) AS source FROM kept.turns) GROUP BY folder
)
FULL JOIN (
    SELECT folder, list(action ORDER BY action) AS covered
    FROM (
        SELECT folder, subject, action FROM kept.turns
        UNION SELECT folder, subject, action FROM kept.stand_in
        UNION SELECT folder, subject, action FROM kept.opinions
    )
    SEMI JOIN internal.expected USING (subject, action) GROUP BY folder
) USING (folder)
FULL JOIN (
    SELECT folder, list([url, excerpt] ORDER BY seq) AS quotes FROM internal.quotes GROUP BY folder
) USING (folder)
