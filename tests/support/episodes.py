"""A made-up episode in Deep20Bench's published layout."""

import json

from harness import Ask, Guess
from harness.game.briefing import begin_message
from harness.game.replies import render


def episode(run="BX-1", subject="Grace Hopper", question="Is she alive?", trial="trial-001"):
    def turn(number, action, answer):
        asks = isinstance(action, Ask)
        return {
            "turn_type": "action",
            "turn_number": number,
            "counted_questions": 1,
            "action": "ASK" if asks else "GUESS",
            "question": action.question if asks else None,
            "guess_name": None if asks else action.name,
            "guess_description": None if asks else action.description,
            "answer": answer,
            "recorded_output": render(action),
            "evidence": [{"source_url": "https://example.org", "excerpt": "Died 1992."}] * asks,
        }

    usage = {"cost_usd": "0.25", "latency_ms": 1000}
    return {
        "document_type": "episode",
        "schema_version": 2,
        "execution_id": run,
        "target_id": "T-0099",
        "trial_id": trial,
        "episode": {
            "subject_name": subject,
            "subject_description": "A pioneer of compilers.",
            "terminal_reason": "success",
            "total_turns": 2,
            "counted_questions": 1,
            "total_cost_usd": "0.75",
            "guesser_disclosure": {
                "system_message": "Play well.",
                "begin_message": begin_message("person", "EAQCORIU"),
            },
            "telemetry": {"guesser": usage, "oracle": usage, "validator": usage},
            "turns": [turn(1, Ask(question), "NO"), turn(2, Guess("Hopper", "An admiral"), "YES")],
        },
    }


def listed_run(run="BX-1", model="Model One", rounds=1, **changes):
    """A run as the single-file download holds it. Only its first trial has an episode."""
    trials = [{"trial_id": f"trial-00{n + 1}", "episode": None} for n in range(rounds)]
    trials[0]["episode"] = episode(run, **changes)["episode"]
    return {
        "execution_id": run,
        "model_name": model,
        "benchmark_id": "B-0001",
        "target_ids": ["T-0099"],
        "iterations": rounds,
        "base_seed": 0,
        "max_questions": 50,
        "subjects": [{"target_id": "T-0099", "trials": trials}],
    }


def imported(place, *arguments, **changes):
    document = {"schema_version": 9, "official_runs": [listed_run(*arguments, **changes)]}
    return place.json("import", place.write("download.json", json.dumps(document)))
