import os
from pathlib import Path

import pytest

import grader  # noqa: F401  # Before jsonschema, whose import it shortens.

pytest_plugins = ["tests.one_model"]

os.environ.setdefault("COURSE_MODEL", "HuggingFaceTB/SmolLM2-135M-Instruct")
os.environ.pop("COURSE_BASE_URL", None)  # Tests never reach a learner's paid server.
# Containers often set this. Each of the tests' thousands of processes would then compile all that it imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture(scope="session")
def conformance_data():
    folder = os.environ.get("CONFORMANCE_DATA")
    if not folder:
        pytest.skip("CONFORMANCE_DATA does not name the folder of public test data")
    assert Path(folder).is_dir(), f"CONFORMANCE_DATA names {folder}, which is not a folder"
    return Path(folder)
