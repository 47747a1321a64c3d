"""A made-up episode in Deep20Bench's published layout."""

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
