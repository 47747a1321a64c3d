-- Each ruling once. An imported round's copy stands in for an original that was not imported.
CREATE VIEW rulings AS
WITH made AS (FROM internal.answers WHERE "match" IS NULL AND answer IS NOT NULL)
SELECT
    ruling, round, turn, run, subject, edition, panel, kind, question, answer,
    rationale, model, cost, cost_estimated, ms, fills
FROM (
    FROM made
    UNION ALL
    (
        SELECT copy.* FROM internal.answers AS copy
        ANTI JOIN made USING (ruling)
        WHERE round_kind = 'import' AND "match" IS NOT NULL
        QUALIFY row_number() OVER (PARTITION BY ruling ORDER BY round, turn) = 1
    )
);

CREATE VIEW votes AS
SELECT ruling, round, turn, vote.*
FROM (SELECT round, turn, unnest(ruling.votes) AS vote FROM internal.turn_lines)
JOIN rulings USING (round, turn);

CREATE VIEW evidence AS
SELECT
    ruling,
    round,
    turn,
    number,
    item.excerpt,
    item.url,
    coalesce(item.host, nullif(regexp_extract(item.url, '://(?:www\.)?([^/?#]+)', 1), '')) AS host,
    coalesce(item.kind, 'quotation') AS kind,
    item.confirmed
FROM (
    SELECT round, turn, unnest(ruling.evidence) AS item,
        generate_subscripts(ruling.evidence, 1) AS number
    FROM internal.turn_lines
)
JOIN rulings USING (round, turn);
