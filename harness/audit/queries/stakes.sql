-- The rounds that could have scored better. `share` is a round's weight in its subject's mean.
SELECT round, touched.run, touched.subject, turn, question, answer, score, best, share
FROM (SELECT *, 1 / count(*) OVER (PARTITION BY run, subject) AS share FROM scope.touched) AS touched
JOIN kept.turns USING (round, turn)
WHERE best < score
ORDER BY score - best DESC, round
