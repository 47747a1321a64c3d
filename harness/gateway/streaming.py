"""Turning a whole reply into the events of a stream, for a client that asked for one."""

from collections.abc import Iterator
from typing import Any

import orjson

from harness.models.completions import dig, items

Event = dict[str, Any]


def as_events(reply: dict[str, Any]) -> bytes:
    if "output" not in reply:
        return b"data: %s\n\ndata: [DONE]\n\n" % orjson.dumps(_chunk(reply))
    return b"".join(
        b"event: %s\ndata: %s\n\n"
        % (event["type"].encode(), orjson.dumps(event | {"sequence_number": number}))
        for number, event in enumerate(_response_events(reply))
    )


def _chunk(completion: dict[str, Any]) -> Event:
    choices = []
    for index, choice in enumerate(items(completion, "choices")):
        delta = {"role": "assistant", **(dig(choice, "message") or {})}
        if calls := items(delta, "tool_calls"):
            delta["tool_calls"] = [{**call, "index": number} for number, call in enumerate(calls)]
        rest = {name: value for name, value in choice.items() if name != "message"}
        choices.append({"index": index, **rest, "delta": delta})
    return completion | {"object": "chat.completion.chunk", "choices": choices}


def _response_events(response: dict[str, Any]) -> Iterator[Event]:
    begun = response | {"output": [], "status": "in_progress"}
    yield {"type": "response.created", "response": begun}
    for index, item in enumerate(items(response, "output")):
        place = {"output_index": index, "item_id": dig(item, "id")}
        empty = {"message": {"content": []}, "function_call": {"arguments": ""}}
        yield {
            "type": "response.output_item.added",
            **place,
            "item": item | empty.get(item.get("type"), {}),
        }
        yield from (event | place for event in _content_events(item))
        yield {"type": "response.output_item.done", **place, "item": item}
    ending = "incomplete" if response.get("status") == "incomplete" else "completed"
    yield {"type": f"response.{ending}", "response": response}


def _content_events(item: dict[str, Any]) -> Iterator[Event]:
    if item.get("type") == "function_call":
        arguments = item.get("arguments")
        yield {"type": "response.function_call_arguments.delta", "delta": arguments}
        yield {"type": "response.function_call_arguments.done", "arguments": arguments}
    for index, part in enumerate(items(item, "content") if item.get("type") == "message" else ()):
        if dig(part, "type") == "output_text":
            place, text = {"content_index": index, "logprobs": []}, part.get("text")
            yield {"type": "response.content_part.added", **place, "part": part | {"text": ""}}
            yield {"type": "response.output_text.delta", **place, "delta": text}
            yield {"type": "response.output_text.done", **place, "text": text}
            yield {"type": "response.content_part.done", **place, "part": part}
