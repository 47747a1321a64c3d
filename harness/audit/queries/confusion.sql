SELECT expected, answer, count(*) AS rulings
FROM internal.judged
GROUP BY expected, answer
ORDER BY contains(expected, '|'), expected DESC, answer
