"""The Oracle under audit: DuckDB views, verdicts against goldens, and suspects."""
