"""The hidden subject of a round."""

from harness.game.canon import digest
from harness.game.names import DIGEST, fold, slug
from harness.game.records import Guess, Record

IMPORTED = "imported"
"""The version of an imported subject, where the import did not note the workspace's own."""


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
    def readable(self) -> str:
        """What people are shown: the id, or the name where the id does not spell it."""
        return self.name if DIGEST.search(self.id) else self.id

    @property
    def version(self) -> str:
        """Rulings hold for one category and description, however those are spaced."""
        return digest([self.category or "unknown", (self.description or self.name).split()], 8)

    @property
    def version_with_notes(self) -> str:
        """For rulings by an Oracle that cited the notes."""
        return f"{self.version}+{digest([note.split() for note in self.notes], 8)}"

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
