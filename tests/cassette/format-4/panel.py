from harness import Guess


def rule(case):
    if isinstance(case.action, Guess):
        return {"answer": "yes", "cost": 0.001}
    return {
        "answer": "NO",
        "evidence": [{"url": "https://example.org/a", "excerpt": "It is light.", "title": "A"}],
        "rationale": "The page says so.",
        "votes": [
            {"role": "oracle", "answer": "YES"},
            {"role": "reviewer", "answer": "NO", "cost": 0.004},
            {"role": "judge", "answer": "NO"},
        ],
        "cost": 0.01,
    }
