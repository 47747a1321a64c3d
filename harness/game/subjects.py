"""The hidden subject of a round."""

from harness.game.names import fold, slug
from harness.game.records import Guess, Record


class Subject(Record):
    name: str
    aliases: tuple[str, ...] = ()
    category: str | None = None
    """The only field that a Guesser sees."""
    description: str | None = None
    reference_url: str | None = None
    notes: tuple[str, ...] = ()
    target_id: str | None = None
    """Deep20Bench's id, such as `T-0001`."""

    @property
    def id(self) -> str:
        return slug(self.name)

    @property
    def is_person(self) -> bool:
        return self.category == "person"

    def is_called(self, name: str) -> bool:
        """Whether this is the subject's whole name or a whole alias."""
        return fold(name) in {fold(own) for own in (self.name, *self.aliases)}

    def is_evoked(self, guess: Guess) -> bool:
        """Whether the guess shares a word with the subject's names, or is described by one."""
        names = [fold(name) for name in (self.name, *self.aliases)]
        words = set(" ".join(names).split()) - {"the", "of"}
        described = f" {fold(guess.description)} "
        return bool(words & set(fold(guess.name).split())) or any(
            f" {n} " in described for n in names
        )
