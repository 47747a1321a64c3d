"""The tables of `harness.toml` that name a model."""

import os
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    PlainValidator,
    field_validator,
    model_validator,
)

from harness.errors import HarnessError
from harness.store.model_setup import ROLE_MAX_TOKENS, Api, Research
from harness.validation import Settings

_DOMAINS: dict[str, Api] = {"openrouter.ai": "openrouter", "api.openai.com": "openai"}
_OWN_HEADERS = re.compile(r"host|connection|content-.*|transfer-encoding")
_CREDENTIAL = re.compile(r"auth|key|token|secret|pass|cookie|credential", re.IGNORECASE)
_PLAIN_WORDS = re.compile(r"[A-Za-z][a-z]{,15}( [A-Za-z][a-z]{,15})*")
GUESSER_MAX_TOKENS = 32768
SEARCH_DEFAULTS: dict[str, Any] = {"search_engine": "parallel", "max_searches": 3, "max_results": 5}

AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


def _is_a_name_and_not_a_key(name: str) -> str:
    if name and not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[A-Za-z_]{1,23}\d?", name):
        raise ValueError("must name an environment variable, not hold the key itself")
    return name


Variable = Annotated[str, AfterValidator(_is_a_name_and_not_a_key)]


def _by_tier(usual: int, flex: int) -> Callable[[dict[str, Any]], int]:
    """Make a default that is higher on the flex tier, which is slow and often has no room."""
    return lambda table: flex if _tier(table) == "flex" else usual


def _tier(table: dict[str, Any]) -> Any:
    return table.get("service_tier") or table.get("extra", {}).get("service_tier")


class Prices(Settings):
    """US dollars for a million tokens on the standard tier, and for one web search."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)
    search: float | None = Field(default=None, ge=0)


class ModelConfig(Settings):
    base_url: str
    model: str = Field(min_length=1)
    api_key_env: Variable | None = None
    headers_env: dict[str, Variable] = Field(default_factory=dict)
    """Extra headers, each with the environment variable that holds its value."""
    api: Annotated[Api, AnyCase] | None = None
    backend: str | None = Field(default=None, min_length=1)
    effort: Annotated[str, AnyCase] | None = None
    max_tokens: int = Field(default=ROLE_MAX_TOKENS, ge=1)
    temperature: float | None = Field(default=None, ge=0)
    service_tier: Annotated[Literal["flex"], AnyCase] | None = None
    extra: dict[str, JsonValue] = Field(default_factory=dict)
    prompt: str | None = None
    prices: Prices | None = None
    timeout: float = Field(default_factory=_by_tier(180, 900), gt=0)
    attempts: int = Field(default_factory=_by_tier(20, 90), ge=1, le=100)

    @field_validator("base_url")
    @classmethod
    def _is_a_plain_address(cls, url: str) -> str:
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must be an address such as https://openrouter.ai/api/v1")
        if parts.username or parts.password or parts.query:
            raise ValueError("is recorded, so it cannot hold a login or a query; use api_key_env")
        return url.strip()

    @field_validator("headers_env")
    @classmethod
    def _names_headers(cls, headers: dict[str, str]) -> dict[str, str]:
        for header, variable in headers.items():
            if not (variable and re.fullmatch(r"[A-Za-z0-9_-]+", header)):
                raise ValueError('must pair headers with variables, as { x-team = "TEAM_ID" } does')
            if _OWN_HEADERS.fullmatch(header.lower()):
                raise ValueError(f"cannot set {header}, which the harness sets")
        if len(set(map(str.lower, headers))) < len(headers):
            raise ValueError("has a header twice, in different spellings")
        return headers

    @field_validator("extra")
    @classmethod
    def _leaves_the_game_alone(cls, extra: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if taken := sorted({"model", "messages", "input", "instructions", "stream"} & extra.keys()):
            raise ValueError(f"cannot set {taken[0]}, which the harness sets")
        return extra

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.backend and self.dialect != "openrouter":
            raise ValueError('backend needs api = "openrouter"')
        routing = self.extra.get("provider")
        if self.backend and isinstance(routing, dict) and "only" in routing:
            raise ValueError("set backend or extra.provider.only, not both")
        for key in ("temperature", "service_tier"):
            if key in self.extra and getattr(self, key) is not None:
                raise ValueError(f"set {key} or extra.{key}, not both")
        if self.api_key_env and "authorization" in map(str.lower, self.headers_env):
            raise ValueError("set api_key_env or an Authorization header, not both")
        if self._is_at("api.anthropic.com") and (self.effort or "reasoning_effort" in self.extra):
            raise ValueError(
                "Anthropic's endpoint ignores effort. Remove it, or reach the model by OpenRouter"
            )
        return self

    def _is_at(self, domain: str) -> bool:
        """Say whether the host is `domain` or a part of it, such as `eu.api.openai.com`."""
        return f".{urlsplit(self.base_url).hostname}".rstrip(".").endswith(f".{domain}")

    @property
    def secret_variables(self) -> list[str]:
        """The environment variables whose values are cut out of replies.

        A header of plain words is not among them unless it is named like a credential, since
        cutting its words out would change moves.
        """
        of_headers = (
            variable
            for header, variable in self.headers_env.items()
            if _CREDENTIAL.search(header)
            or not _PLAIN_WORDS.fullmatch(os.environ.get(variable, "").strip())
        )
        return list(filter(None, (self.api_key_env, *of_headers)))

    def headers(self) -> dict[str, str]:
        """Return the extra headers, with their values from the environment."""
        found = {}
        for header, variable in self.headers_env.items():
            if not (value := os.environ.get(variable, "").strip()):
                raise HarnessError(
                    f"The header {header} needs a value. Set the variable {variable}."
                )
            if not (value.isascii() and value.isprintable()):
                raise HarnessError(f"{variable} holds characters that no header has. Set it again.")
            found[header] = value
        return found

    @property
    def tier(self) -> JsonValue:
        tier: JsonValue = _tier(vars(self))
        return tier

    @property
    def fields(self) -> dict[str, JsonValue]:
        """The fields that are added to each request."""
        if (given := self.temperature) is None:
            return self.extra
        # 0 and 0.0 are one setting, and must have one digest.
        return self.extra | {"temperature": int(given) if given.is_integer() else given}

    @property
    def dialect(self) -> Api:
        known = (api for domain, api in _DOMAINS.items() if self._is_at(domain))
        return self.api or next(known, "compatible")


class OracleConfig(ModelConfig):
    research: Annotated[Research, AnyCase] | None = None
    recorded_evidence: bool = False
    search_engine: Annotated[str, AnyCase] = SEARCH_DEFAULTS["search_engine"]
    max_searches: int = Field(default=SEARCH_DEFAULTS["max_searches"], ge=1, le=30)
    max_results: int = Field(default=SEARCH_DEFAULTS["max_results"], ge=1, le=25)

    @model_validator(mode="after")
    def _can_research(self) -> Self:
        if self.recorded_evidence and self.method != "notes":
            raise ValueError('recorded_evidence needs research = "notes"')
        return self

    @property
    def dialect(self) -> Api:
        if not self.api and self.research and self.research != "notes":
            return self.research
        return super().dialect

    @property
    def search(self) -> dict[str, str | int]:
        """The search settings that differ from the defaults.

        Defaults are left out, so that a release with other defaults keeps the panel's identity.
        """
        chosen = self.model_dump(include=set(SEARCH_DEFAULTS), exclude_defaults=True)
        return {} if self.method == "notes" else chosen

    @property
    def method(self) -> Research:
        dialect = self.dialect
        return self.research or ("notes" if dialect == "compatible" else dialect)


class CodeConfig(Settings):
    """A table that names the user's own code in place of a model."""

    code: str
    same_panel_as: str | None = Field(default=None, min_length=1)
    timeout: float | None = Field(default=None, gt=0)

    @field_validator("code")
    @classmethod
    def _names_a_function_or_a_command(cls, code: str) -> str:
        if not all(code.strip().partition(":")):
            raise ValueError('must be "FILE.py:FUNCTION" or "cmd:COMMAND"')
        return code.strip()

    @property
    def secret_variables(self) -> list[str]:
        return []


def _code_or(model: type[ModelConfig]) -> PlainValidator:
    """Validate a table as code or as `model`, by its keys, so errors speak of only that kind."""

    def validate(table: Any) -> ModelConfig | CodeConfig:
        keys = {str(key).casefold() for key in table} if isinstance(table, dict) else set()
        if "code" in keys and keys & {"model", "base_url"}:
            raise ValueError("set code or a model, not both. Code calls [guessers.NAME] tables")
        is_code = isinstance(table, CodeConfig) or keys & {"code", "same_panel_as"}
        return (CodeConfig if is_code else model).model_validate(table)

    return PlainValidator(validate)


OracleOrCode = Annotated[OracleConfig | CodeConfig, _code_or(OracleConfig)]
ModelOrCode = Annotated[ModelConfig | CodeConfig, _code_or(ModelConfig)]


class GuesserConfig(ModelConfig):
    max_tokens: int = Field(default=GUESSER_MAX_TOKENS, ge=1)
    timeout: float = Field(default_factory=_by_tier(600, 900), gt=0)
    seed: bool = False
    prompt_from: str | None = None

    @model_validator(mode="after")
    def _has_one_prompt(self) -> Self:
        if self.prompt and self.prompt_from:
            raise ValueError("set prompt or prompt_from, not both")
        return self
