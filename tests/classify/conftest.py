import logging

import pytest


@pytest.fixture
def notices(caplog):
    caplog.set_level(logging.INFO, "neuroevo")
