import pytest

from robots.system import secrets


@pytest.fixture(autouse=True)
def no_earlier_secrets(monkeypatch):
    """Secrets last for the life of a process, and would be masked in later tests' messages."""
    monkeypatch.setattr(secrets, "_known", secrets._Known())
