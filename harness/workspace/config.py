"""The settings in `harness.toml`."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator

from harness.game.editions import EDITIONS, MAX_ROUNDS
from harness.game.records import Answer, Role
from harness.game.rules import FIRM_ANSWERS, Rules
from harness.validation import Settings
from harness.workspace.model_config import (
    CodeConfig,
    GuesserConfig,
    ModelConfig,
    ModelOrCode,
    OracleOrCode,
)

MOVED = (
    'If the server has only moved, add a [moved] table to harness.toml, with the line "{}" = "{}".'
)


def answer_token(text: str) -> str:
    """Spell an answer as its token, so that `Rather yes` becomes `RATHER_YES`."""
    return "_".join(text.upper().replace("-", " ").replace("_", " ").split())


class EditionConfig(Settings):
    limit: int
    answers: tuple[
        Annotated[Answer, BeforeValidator(lambda text: answer_token(str(text)))], ...
    ] = FIRM_ANSWERS
    subjects: tuple[str, ...] | None = Field(default=None, min_length=1)
    rounds: int = Field(ge=1, le=MAX_ROUNDS)
    streak_limit: int = 5

    def rules(self, name: str) -> Rules:
        return Rules(name=name, **self.model_dump(exclude={"subjects", "rounds"}))


class AuditConfig(Settings):
    max_wrong: int | None = Field(default=None, ge=0)
    max_error_rate: float | None = Field(default=None, ge=0, le=1)

    def unless(self, **given: float | None) -> Self:
        """Return these limits, with each replaced by the given value unless that is None."""
        return self.model_copy(update={name: v for name, v in given.items() if v is not None})


class PanelConfig(Settings):
    oracle: OracleOrCode | None = None
    reviewer: ModelConfig | None = None
    judge: ModelConfig | None = None
    validator: ModelOrCode | None = None

    def panel(self) -> dict[Role, ModelConfig | CodeConfig]:
        """Return the settings of each role. A role with no table uses the Oracle's model or code.

        An Oracle's code gives the whole ruling, so it has no Reviewer or Judge.
        """
        if not self.oracle:
            return {}
        if isinstance(self.oracle, CodeConfig):
            return {"oracle": self.oracle, "validator": self.validator or self.oracle}
        shared = self.oracle.model_dump(include=set(ModelConfig.model_fields) - {"prompt", "extra"})
        default = ModelConfig(**{**shared, "api": self.oracle.dialect})
        return {
            "oracle": self.oracle,
            "reviewer": self.reviewer or default,
            "judge": self.judge or default,
            "validator": self.validator or default,
        }


class Config(PanelConfig):
    edition: str | None = None
    answers_from: str | None = None
    jobs: int = Field(default=10, ge=1, le=4096)
    base_seed: int = Field(default=0, ge=0, lt=2**63)
    editions: dict[str, EditionConfig] = Field(default_factory=dict)
    command_timeout: float = Field(default=60, gt=0)
    stand_in: ModelOrCode | None = None
    optimizer: ModelConfig | None = None
    panels: dict[str, PanelConfig] = Field(default_factory=dict)
    guessers: dict[str, GuesserConfig] = Field(default_factory=dict)
    moved: dict[str, str] = Field(default_factory=dict)
    """The new address of each server that has only moved, by its old address."""
    audit: AuditConfig = Field(default_factory=AuditConfig)

    @field_validator("edition", mode="before")
    @classmethod
    def _may_lack_quotes(cls, edition: Any) -> Any:
        return str(edition) if isinstance(edition, float) else edition

    @field_validator("editions")
    @classmethod
    def _are_new_and_sound(cls, editions: dict[str, EditionConfig]) -> dict[str, EditionConfig]:
        for name, edition in editions.items():
            if name in EDITIONS:
                raise ValueError(f"edition {name} is fixed; give yours another name")
            edition.rules(name)
        return editions

    def first_address(self, base_url: str) -> str:
        """Return the address that a server had before any move, which is what identifies it.

        A model's name would not do, since local servers all give their models the same names.
        """
        earlier = {new.rstrip("/"): old.rstrip("/") for old, new in self.moved.items()}
        address = base_url.rstrip("/")
        while address in earlier:
            address = earlier.pop(address)
        return address

    @property
    def key_variables(self) -> tuple[str, ...]:
        panels = (self, *self.panels.values())
        models = [m for p in panels for m in (p.oracle, p.reviewer, p.judge, p.validator)]
        models += [self.stand_in, self.optimizer, *self.guessers.values()]
        return tuple(name for model in models if model for name in model.secret_variables)
