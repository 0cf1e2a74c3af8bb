import pytest

from tests.behaviour.rig import Server, prepare


@pytest.fixture
def server():
    server = Server()
    yield server
    server.stop()


@pytest.fixture
def start(server, tmp_path_factory):
    """Starts robots on a table and returns their Game."""
    games = []

    def start(rows, users=1, **options):
        games.append(prepare(tmp_path_factory.mktemp("game"), server.port, rows, **options))
        return games[-1].spawn(users)

    yield start
    for game in games:
        for pool in game.pools:
            pool.stop(0, lambda: True)


@pytest.fixture
def play(start):
    """Plays until every robot has done its rounds."""
    return lambda rows, **options: start(rows, **options).finish()
