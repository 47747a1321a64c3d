-- What the cassettes hold, read in place. `cassettes` lists the files that passed verification.
-- A line torn by a crash reads as NULLs, and so matches no type.
CREATE VIEW internal.lines AS
SELECT cassettes.round, cassettes.turns AS verified_turns, line.* EXCLUDE (filename)
FROM read_json(
    getvariable('files'),
    format = 'newline_delimited',
    ignore_errors = true,
    filename = true,
    hive_partitioning = false,
    columns = {
        type: 'VARCHAR',
        turn: 'INTEGER',
        text: 'VARCHAR',
        action: 'STRUCT(question VARCHAR, name VARCHAR, description VARCHAR)',
        violation: 'VARCHAR',
        count: 'INTEGER',
        ruling: 'STRUCT(
            answer VARCHAR, panel VARCHAR, rationale VARCHAR, model VARCHAR,
            cost DOUBLE, cost_estimated BOOLEAN, ms BIGINT, fills VARCHAR,
            evidence STRUCT(
                excerpt VARCHAR, url VARCHAR, host VARCHAR, kind VARCHAR, confirmed VARCHAR
            )[],
            votes STRUCT(
                role VARCHAR, answer VARCHAR, basis VARCHAR, rationale VARCHAR,
                model VARCHAR, cost DOUBLE, ms BIGINT
            )[],
            reuse STRUCT(match VARCHAR, sources STRUCT(round VARCHAR, turn INTEGER)[])
        )'
    }
) AS line
JOIN internal.cassettes ON replace(line.filename, '\', '/') = cassettes.file;

-- A recording in progress may have added turns since its file was verified.
CREATE VIEW internal.turn_lines AS
FROM internal.lines WHERE type = 'turn' AND turn <= verified_turns;

-- Read once, without the bulky evidence, because nearly every query starts here.
CREATE TABLE internal.turns AS
SELECT
    round,
    turn,
    CASE
        WHEN violation IS NOT NULL THEN 'violation'
        WHEN action.name IS NOT NULL THEN 'guess'
        ELSE 'question'
    END AS kind,
    coalesce(
        action.question,
        'Guess: ' || action.name || coalesce(' | ' || nullif(action.description, ''), '')
    ) AS question,
    violation,
    count,
    ruling.answer,
    ruling.panel,
    ruling.rationale,
    ruling.model,
    ruling.cost,
    coalesce(ruling.cost_estimated, false) AS cost_estimated,
    ruling.ms,
    ruling.fills,
    ruling.reuse.match AS "match",
    ruling.reuse.sources[1].round AS source_round,
    ruling.reuse.sources[1].turn AS source_turn
FROM internal.turn_lines;
