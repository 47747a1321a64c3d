"""The views that users query."""

import re

import duckdb

from harness.audit.facts import Facts
from harness.audit.tables import RULING_DETAILS

VIEWS = (
    "runs", "rounds", "turns", "replies", "rulings", "votes", "evidence", "quotes",
    "goldens", "verdicts", "findings", "suspects", "second_opinions", "stand_in_answers",
    "guesser_calls",
)  # fmt: skip
_WITH_VERDICTS = {"verdicts", "findings", "second_opinions", "stand_in_answers"}
_ANY_VIEW = {"query", "query_table", "json_execute_serialized_sql", "internal"}
"""A query that has one of these words can reach a view without naming it."""


def create_views(facts: Facts, query: str | None = None) -> duckdb.DuckDBPyConnection:
    """Create the views, and fill those that the query can reach, or all if there is no query."""
    words = set(re.findall(r"\w+", (query or "").casefold()))
    needed = words if query and words.isdisjoint(_ANY_VIEW) else set(VIEWS)
    if "runs" in needed:
        facts.fill_scores()
    if needed & _WITH_VERDICTS:
        _ = facts.covered
    if "second_opinions" in needed:
        facts.fill_expected_of_opinions()
    if "goldens" in needed:
        facts.fill_goldens()
    if "guesser_calls" in needed:
        facts.fill_guesser_calls()
    if "suspects" in needed:
        facts.fill_suspects()
    facts.db.run("views", ruling_details=", ".join(RULING_DETAILS))
    return facts.db.connection
