"""The hidden subject of a round."""

from harness.game.canon import digest
from harness.game.names import DIGEST, fold, slug
from harness.game.records import Guess, Record

IMPORTED = "imported"
"""An imported subject has this version if the import did not note the workspace's own."""


class Subject(Record):
    name: str
    aliases: tuple[str, ...] = ()
    category: str | None = None
    """`category` is the only field that a Guesser sees."""
    description: str | None = None
    reference_url: str | None = None
    notes: tuple[str, ...] = ()
    target_id: str | None = None
    """`target_id` is Deep20Bench's id for the subject, such as `T-0001`."""

    @property
    def id(self) -> str:
        return slug(self.name)

    @property
    def readable(self) -> str:
        """Return what people are shown: the id, or the name where the id does not spell it."""
        return self.name if DIGEST.search(self.id) else self.id

    @property
    def version(self) -> str:
        """Return a digest of the category and description. A ruling holds for one version."""
        return digest([self.category or "unknown", (self.description or self.name).split()], 8)

    @property
    def version_with_notes(self) -> str:
        """Return a version that also covers the notes, for rulings by an Oracle that cited them."""
        return f"{self.version}+{digest([note.split() for note in self.notes], 8)}"

    @property
    def is_person(self) -> bool:
        return self.category == "person"

    def is_called(self, name: str) -> bool:
        """Return whether `name` is the subject's whole name or a whole alias."""
        return fold(name) in {fold(own) for own in (self.name, *self.aliases)}

    def is_evoked(self, guess: Guess) -> bool:
        """Return whether the guess's name shares a word with the subject's names.

        A description that holds one of those names counts too.
        """
        names = [fold(name) for name in (self.name, *self.aliases)]
        words = set(" ".join(names).split()) - {"the", "of"}
        described = f" {fold(guess.description)} "
        shares_a_word = not words.isdisjoint(fold(guess.name).split())
        return shares_a_word or any(f" {name} " in described for name in names)
