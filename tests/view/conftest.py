import pytest

from tests.view.driving import close_all


@pytest.fixture(autouse=True)
def closing_scenes():
    yield
    close_all()
