"""A workspace under test, driven through the command line."""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import typer.testing

import harness
from harness.cli import app

ROOT = Path(__file__).parents[2]
# Or the runner builds every command anew for each call, which takes longer than most calls.
typer.testing._get_command = cache(typer.testing._get_command)


class Place:
    def __init__(self, root):
        self.root = Path(root).resolve()

    @property
    def workspace(self):
        return harness.Workspace(self.root)

    def run(self, *args, status=0, typed=None):
        result = typer.testing.CliRunner().invoke(
            app, ["-C", str(self.root), *map(str, args)], input=typed, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    def text(self, *args, **options):
        return self.run(*args, **options).output

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options).stdout)

    def sql(self, query):
        return [tuple(row.values()) for row in self.json("sql", query)["rows"]]

    def spawn(self, *args, **env):
        command = [sys.executable, "-m", "harness", "-C", self.root, *map(str, args)]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, stdout=pipe, stderr=pipe, env=os.environ | env)

    def git(self, *words):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", *words]
        return subprocess.run(
            command, cwd=self.root, check=True, capture_output=True
        ).stdout.decode()

    def commit(self):
        self.git("add", ".")
        self.git("commit", "-m", "work")

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def edit(self, name, old, new):
        text = (self.root / name).read_text("utf-8")
        assert old in text
        return self.write(name, text.replace(old, new, 1))

    def files(self, folder=""):
        found = (path for path in (self.root / folder).rglob("*") if path.is_file())
        named = {path.relative_to(self.root).as_posix(): path.read_bytes() for path in found}
        return {
            name: data
            for name, data in named.items()
            if not name.startswith((".harness", ".locks"))
        }

    def transcripts(self, run):
        store = self.workspace.store()
        return {
            played.name.partition("/")[2]: [str(turn) for turn in played.turns]
            for played in store.rounds(store.paths(run))
        }
