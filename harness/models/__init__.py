"""Model calls. The only package that imports the `openai` SDK."""
