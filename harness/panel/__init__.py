"""The Oracle, the Reviewer, the Judge and the Validator."""
