SELECT
    coalesce(model, stand_in) AS name,
    stand_in,
    coalesce(sure, false) AS sure,
    unnest(internal.tally(verdict)),
    count(*) AS rulings
FROM scope.stand_in LEFT JOIN internal.expected USING (subject, action, answer)
GROUP BY 1, 2, 3
ORDER BY name, stand_in, sure DESC
