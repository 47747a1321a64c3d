-- The rounds that could have scored better, each at its first wrong answer.
SELECT round, turn, question, answer, score, best AS best_score
FROM scope.touched JOIN kept.turns USING (round, turn)
WHERE best < score
ORDER BY score - best DESC, round
