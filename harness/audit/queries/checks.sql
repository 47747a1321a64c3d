-- The fields of each subject's `Checks`: a row for each ruling or question that one is about.
SELECT subject, 'quotes' AS kind, round || '#' || turn AS about,
    to_json(list(status ORDER BY seq)) AS found
FROM internal.quotes GROUP BY subject, about
UNION ALL
SELECT opinions.subject, 'opinions', round || '#' || turn AS about,
    to_json(list([candidate, opinions.answer] ORDER BY opinions.seq))
FROM internal.opinions JOIN internal.rulings USING (ruling) GROUP BY opinions.subject, about
UNION ALL
SELECT subject, 'blind', key, to_json(list(json_array(answer, sure) ORDER BY seq))
FROM kept.stand_in GROUP BY subject, key
ORDER BY ALL
