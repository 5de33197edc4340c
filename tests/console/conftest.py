import pytest

from pdq_assets.example.create import create_example
from tests.desk import Desk


@pytest.fixture(scope="session")
def example_original(tmp_path_factory):
    """The example with its figures published, for tests to copy and never to change."""
    folder = tmp_path_factory.mktemp("example")
    create_example(folder / "project")
    original = Desk(folder / "project", folder)
    original.refresh()
    return original


@pytest.fixture
def example(example_original, tmp_path):
    return example_original.copy(tmp_path)
