-- What depends on more than one folder: the ruling behind each answer, and the one turn that stands
-- for it. A page's round is renamed once its episode is imported, and answers may cite the old name.
-- A copy stands in only for an original that was not imported.
UPDATE turns SET ruling = linked.ruling, made = linked.made
FROM (
    SELECT
        turns.round,
        turn,
        coalesce(renamed.round || '#' || split_part(cites, '#', 2), cites) AS ruling,
        origin IS NOT NULL AND 1 = row_number() OVER (
            PARTITION BY coalesce(renamed.round || '#' || split_part(cites, '#', 2), cites)
            ORDER BY origin DESC NULLS LAST, folder, seq
        ) AS made
    FROM turns
    LEFT JOIN (
        SELECT page, min(round) AS round FROM rounds WHERE page IS NOT NULL GROUP BY page
    ) AS renamed ON renamed.page = split_part(cites, '#', 1)
) AS linked
WHERE (turns.round, turns.turn) = (linked.round, linked.turn)
    AND (turns.ruling IS DISTINCT FROM linked.ruling OR turns.made IS DISTINCT FROM linked.made)
