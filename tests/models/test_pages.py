"""The settings that the pages on models show."""

import pytest

from tests.support.manual import blocks

SHOWN = [body for name in ("providers.md", "stand-in.md") for _, body in blocks(name, "toml")]


@pytest.mark.parametrize("settings", SHOWN)
def test_a_table_is_valid_and_leaves_no_local_role_at_ollamas_temperature(empty, settings):
    empty.write("harness.toml", settings)
    config = empty.workspace.config
    for model in config.panel().values() or [config.stand_in]:
        assert model.dialect != "compatible" or model.fields == {"temperature": 0}
