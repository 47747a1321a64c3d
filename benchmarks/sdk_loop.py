"""The floor for a model Guesser: the same calls through the `openai` SDK, and nothing else."""

import asyncio
import json
import sys

import openai

URL, (ROUNDS, TURNS, JOBS) = sys.argv[1], map(int, sys.argv[2:5])
FORMAT = {
    "type": "json_schema",
    "json_schema": {"name": "reply", "schema": json.loads(sys.argv[5])},
}


async def main() -> None:
    client, jobs = openai.AsyncOpenAI(base_url=URL, api_key="none"), asyncio.Semaphore(JOBS)

    async def play() -> None:
        chat = [{"role": "system", "content": "Rules. " * 150}, {"role": "user", "content": "Go."}]
        async with jobs:
            for _ in range(TURNS):
                reply = await client.chat.completions.create(
                    model="m", messages=chat, response_format=FORMAT
                )
                chat.append({"role": "assistant", "content": reply.choices[0].message.content})
                chat.append({"role": "user", "content": "NO"})

    await asyncio.gather(*(play() for _ in range(ROUNDS)))


asyncio.run(main())
