import tomllib
from pathlib import Path

import pytest


def test_version_is_the_projects(cli, capsys):
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    with pytest.raises(SystemExit) as stop:
        cli("--version")
    assert (stop.value.code, capsys.readouterr().out) == (0, f"speechada {project['version']}\n")
