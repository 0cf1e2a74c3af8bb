import pytest

from robots.target.blanks import choose_ports, fill, fill_ports

VALUES = {"port": 7001, "http_port": 7002, "vars": {"pace": 1.5, "none": None, "deep": {"x": "y"}}}


@pytest.mark.parametrize(
    ("text", "filled"),
    [
        ("--port=$port", "--port=7001"),
        ("${port}0", "70010"),
        ("$http_port/metrics", "7002/metrics"),
        ("$port.log", "7001.log"),
        ("$vars.pace", "1.5"),
        ("${vars.deep.x}.txt", "y.txt"),
        ("$vars.none", ""),
        ("$env.TRIAL_REALM", "north"),
        ("$$port", "$port"),
        ("echo $HOME $1 $portal", "echo $HOME $1 $portal"),
    ],
)
def test_known_names_are_filled_and_the_rest_left_for_a_shell(monkeypatch, text, filled):
    monkeypatch.setenv("TRIAL_REALM", "north")
    assert fill(text, VALUES) == filled


def test_each_named_port_gets_one_number_of_its_own():
    ports = choose_ports(["$port", "--admin=${admin_port}", "$port", "$report", "$$other_port"])
    assert list(ports) == ["port", "admin_port"]
    assert ports["port"] != ports["admin_port"]


def test_a_url_keeps_what_robots_fill_in():
    url = "ws://h:$port/$$/${me.room}?key=${env.KEY}"
    assert fill_ports(url, {"port": 7}) == "ws://h:7/$$/${me.room}?key=${env.KEY}"
