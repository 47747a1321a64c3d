"""A syrupy extension that stores a transcript as plain text, one line a turn."""

from collections.abc import Iterator
from typing import Any

from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode
from syrupy.types import SerializedData

from harness.phrases import inert
from harness.testing.rehearsal import first_change


class TranscriptExtension(SingleFileSnapshotExtension):
    _write_mode = WriteMode.TEXT
    file_extension = "txt"

    def serialize(self, data: object, **_: Any) -> str:
        return inert(data)

    def matches(self, *, serialized_data: SerializedData, snapshot_data: SerializedData) -> bool:
        """Compare by lines, so that a checkout with CRLF still passes."""
        return serialized_data.splitlines() == snapshot_data.splitlines()

    def diff_lines(
        self, serialized_data: SerializedData, snapshot_data: SerializedData
    ) -> Iterator[str]:
        yield from first_change(str(snapshot_data).splitlines(), str(serialized_data).splitlines())
        yield "If that is intended, run pytest --snapshot-update."
        yield from super().diff_lines(serialized_data, snapshot_data)
