SELECT
    run,
    count(*) AS rounds,
    count(*) FILTER (wrong > 0) AS rounds_touched,
    sum(wrong) AS wrong_answers,
    sum(labelled) AS labelled_answers,
    sum(answers) AS answers
FROM scope.touched
GROUP BY run
ORDER BY run
