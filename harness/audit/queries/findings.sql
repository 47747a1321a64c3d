-- A reused answer is shown with the evidence of the ruling that it came from.
WITH cited AS (
    SELECT ruling, list({excerpt: excerpt, url: url, host: host, kind: kind, confirmed: confirmed}
        ORDER BY number) AS evidence
    FROM evidence WHERE ruling IN (SELECT ruling FROM findings)
    GROUP BY ruling
)
SELECT round, turn, verdict, subject, question, answer, expected, golden, golden_match, note,
    "match", ruling, coalesce(evidence, []) AS evidence
FROM findings LEFT JOIN cited USING (ruling)
ORDER BY list_position(['wrong', 'needless_unknown', 'outside_set'], verdict), round, turn
