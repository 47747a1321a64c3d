SELECT
    coalesce(model, stand_in) AS name,
    stand_in,
    coalesce(sure, false) AS sure,
    count(verdict) AS labelled,
    count(*) FILTER (verdict = 'acceptable') AS acceptable,
    count(*) FILTER (verdict = 'wrong') AS wrong,
    count(*) FILTER (verdict = 'needless_unknown') AS needless_unknown,
    count(*) FILTER (verdict = 'outside_set') AS outside_set,
    count(*) AS rulings
FROM scope.stand_in LEFT JOIN internal.expected USING (subject, action, answer)
GROUP BY ALL
ORDER BY name, stand_in, sure DESC
