"""Make a list of SDK calls under a peer: `python -m benchmarks.peer LIBRARY MODE CALLS.json`."""

import json
import sys
from pathlib import Path

import httpx2
import openai

library, mode, listing = sys.argv[1:]
if library == "vcrpy":
    from vcr import use_cassette

    suffix, options = ".json", {"serializer": "json", "match_on": ["method", "uri", "body"]}
else:
    from cassetter import use_cassette

    # TOML is the faster of its two formats.
    suffix, options = ".toml", {"match_on": ["method", "uri", "json_body"]}

calls = json.loads(Path(listing).read_bytes())
client = openai.OpenAI(base_url=calls["url"], api_key="none", max_retries=0)
for stem, bodies in calls["cassettes"].items():
    with use_cassette(stem + suffix, record_mode=mode, **options):
        for body in bodies:
            client.post("/chat/completions", body=body, cast_to=httpx2.Response).json()
