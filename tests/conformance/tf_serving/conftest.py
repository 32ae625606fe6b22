import pytest

from tests.support.stand_in import place


@pytest.fixture
def base(tmp_path, built):
    """A model's folder, whose version 1 doubles its input."""
    place(built / "double", tmp_path / "models/model/1")
    return tmp_path / "models/model"


@pytest.fixture
def write(tmp_path):
    """Replace a file in one step, and return its path."""

    def write(name, text):
        (tmp_path / "draft").write_text(text)
        return (tmp_path / "draft").replace(tmp_path / name)

    return write
