import pytest

from robots.system import secrets


@pytest.fixture(autouse=True)
def no_earlier_secrets(monkeypatch):
    """Secrets last for the life of a process, and would be masked in later tests' messages."""
    monkeypatch.setattr(secrets, "_known", secrets._Known())


def pytest_collection_modifyitems(items):
    """The longest tests start first, or one would run alone at the end."""
    items.sort(key=lambda item: not ("soak" in item.nodeid and item.get_closest_marker("slow")))
