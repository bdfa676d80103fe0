"""Run the command as a user would, and read what it prints."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from ordinate.cli.commands import app

DATA = Path(__file__).parent / "reference" / "data"
IRIS = DATA / "iris.csv"


def invoke(*arguments, text=None):
    return CliRunner().invoke(app, list(map(str, arguments)), input=text, catch_exceptions=False)


def run(*arguments, text=None):
    result = invoke(*arguments, text=text)
    assert result.exit_code == 0, result.stderr
    return result


def result_of(*arguments, text=None):
    return json.loads(run(*arguments, "--json", text=text).stdout, parse_constant=pytest.fail)


def eigenvalues(*arguments, text=None):
    return pytest.approx(result_of(*arguments, text=text)["eigenvalues"], rel=1e-9, abs=1e-6)


def refusal(*arguments, text=None):
    result = invoke(*arguments, text=text)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.count("Error: ") == 1
    return result.stderr[result.stderr.index("Error: ") :]
