-- What the filters leave: the chosen runs' answers, and the rulings behind those.
CREATE SCHEMA {scope};

CREATE VIEW {scope}.rounds AS FROM kept.rounds WHERE {runs} AND {topic};

CREATE VIEW {scope}.turns AS FROM kept.turns WHERE {runs} AND {topic};

CREATE VIEW {scope}.rulings AS
FROM internal.rulings WHERE {topic} AND ({runs} OR ruling IN (SELECT ruling FROM {scope}.turns));

CREATE VIEW {scope}.judged AS
FROM {scope}.rulings JOIN internal.expected USING (subject, action, answer);

CREATE VIEW {scope}.suspects AS FROM internal.suspects SEMI JOIN {scope}.rulings USING (round, turn);

CREATE VIEW {scope}.stand_in AS
FROM kept.stand_in
WHERE {topic} AND ({all_runs} OR (subject, action) IN (SELECT subject, action FROM {scope}.turns));
