-- The fields of each subject's `Checks`: a row for each ruling, question or round that one is about.
WITH usual AS (
    SELECT run, median(score) AS usual FROM kept.rounds GROUP BY run HAVING count(score) >= 5
),
-- Few answers say little, so every stand-in starts with 3 flips in 20, as a small model has.
flips AS (
    SELECT stand_in, kind, sure, (sum(flipped) + 3) / (count(*) + 20) AS rate
    FROM (
        SELECT DISTINCT
            stand_in, kind, sure, subject, key,
            ((said.answer LIKE '%YES') <> (rulings.answer LIKE '%YES'))::INT AS flipped
        FROM kept.stand_in AS said JOIN internal.rulings USING (subject, kind, key)
        WHERE 'UNKNOWN' NOT IN (said.answer, rulings.answer)
    )
    GROUP BY ALL
)
SELECT subject, 'quotes' AS kind, round || '#' || turn AS about,
    to_json(list(status ORDER BY seq)) AS found
FROM internal.quotes GROUP BY subject, about
UNION ALL
SELECT opinions.subject, 'opinions', round || '#' || turn AS about,
    to_json(list([candidate, opinions.answer] ORDER BY opinions.seq))
FROM internal.opinions JOIN internal.rulings USING (ruling) GROUP BY opinions.subject, about
UNION ALL
SELECT subject, 'blind', key, to_json(list(json_array(answer, round(rate, 2)) ORDER BY seq))
FROM kept.stand_in JOIN flips USING (stand_in, kind, sure) GROUP BY subject, key
UNION ALL
SELECT subject, 'long', round, json_array(score, usual)
FROM kept.rounds JOIN usual USING (run)
WHERE score > usual AND round IN (SELECT round FROM kept.cases)
ORDER BY ALL
