SELECT expected, answer, count(*) AS rulings
FROM scope.judged
GROUP BY expected, answer
ORDER BY contains(expected, '|'), expected DESC, answer
