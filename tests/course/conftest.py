import pytest

from tests.course.helpers import TOY


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    path = tmp_path_factory.mktemp("instructor") / "toy.py"
    path.write_text(TOY)
    return path
