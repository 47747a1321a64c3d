-- Each faulty ruling, and each faulty answer that was reused, with the evidence of its ruling.
WITH answers AS (
    FROM scope.rulings
    UNION ALL
    FROM scope.turns WHERE NOT made AND round_kind <> 'fork' AND "match" <> 'stand_in'
),
faulty AS MATERIALIZED (
    SELECT round, turn, verdict, subject, question, answer, expected, golden, golden_match, note,
        "match", ruling, NOT made AS reused
    FROM answers JOIN internal.expected USING (subject, action, answer)
    WHERE verdict <> 'acceptable'
),
cited AS (
    SELECT ruling, list(
        {excerpt: excerpt, url: url, host: host, kind: evidence.kind, confirmed: confirmed}
        ORDER BY number
    ) AS evidence
    FROM kept.evidence JOIN internal.rulings USING (round, turn)
    WHERE ruling IN (SELECT ruling FROM faulty)
    GROUP BY ruling
)
SELECT * REPLACE (coalesce(evidence, []) AS evidence)
FROM faulty LEFT JOIN cited USING (ruling)
ORDER BY list_position(['wrong', 'needless_unknown', 'outside_set'], verdict), round, turn
