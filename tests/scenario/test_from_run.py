"""What a run folder keeps of its command, and what it may decide without the user."""

import pytest
from msgspec.structs import replace

from robots.metrics.plan import Invocation
from robots.scenario import load_scenario
from robots.scenario.from_run import MustBeTyped, load_as_in_run
from robots.scenario.invocation import invocation_of, masked_setting
from tests.runs.helpers import ROWS, looking_by, write_scenario

HOST = "tcp://127.0.0.1:1"
VARS = {"zone": "east", "flag": "a", "web": "localhost"}


def stored_run(folder, *settings, rows=ROWS, **keys):
    path = write_scenario(
        folder, rows=rows, target={"launch": ["server", "$port", "$vars.flag"]}, vars=VARS, **keys
    )
    return Invocation(str(path), None, settings)


@pytest.mark.parametrize(
    ("setting", "kept"),
    [
        ("password=a b", "password=***"),
        ("accounts.pattern={name: bot, password: abc}", "accounts.pattern=***"),
        ("target.websocket.headers.Authorization=x", "target.websocket.headers.Authorization=***"),
        ("target.url=ws://ann:pw@host/?ticket=abc", "target.url=ws://ann:***@host/?ticket=***"),
        ("robots.player.session=10s", "robots.player.session=10s"),
    ],
)
def test_settings_are_masked(setting, kept):
    assert masked_setting(setting) == kept


def test_a_starter_is_kept_by_its_name_and_needs_only_a_host():
    stored = invocation_of(load_scenario("starter:soak"))
    assert stored.scenario == "starter:soak"
    assert load_as_in_run(stored, None, HOST, []).launch is None


def test_harmless_settings_apply_and_given_ones_replace_them(tmp_path):
    stored = stored_run(tmp_path, "zone=west", "robots.player.interval=1s..2s", "target.timeout=9s")
    scenario = load_as_in_run(stored, stored.scenario, None, ["vars.zone=north"])
    assert scenario.settings == ("robots.player.interval=1s..2s", "target.timeout=9s", "vars.zone=north")


@pytest.mark.parametrize(
    "setting",
    [
        "target.launch=[touch, ran]",
        "target.url=tcp://127.0.0.1:2",
        "plugins=[theirs.py]",
        "tables=[rows.yaml]",
        "flag=b",
        "zone=tcp://127.0.0.1:2",
        "web=elsewhere",
        "name=$env.PATH",
    ],
)
def test_a_setting_that_could_name_a_program_or_an_address_must_be_typed(tmp_path, setting):
    (tmp_path / "theirs.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    stored = stored_run(tmp_path, setting, rows=looking_by({"op": "http", "param": ["http://${vars.web}/"]}))
    with pytest.raises(MustBeTyped, match=f"yourself: {setting.partition('=')[0]}"):
        load_as_in_run(stored, stored.scenario, None, [])
    assert not (tmp_path / "ran").exists()
    assert load_as_in_run(stored, stored.scenario, None, [setting]).settings == (setting,)


def test_a_host_alone_runs_no_plug_in_and_uses_no_other_address(tmp_path):
    (tmp_path / "theirs.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    with pytest.raises(MustBeTyped, match="plug-ins"):
        load_as_in_run(stored_run(tmp_path, plugins=["theirs.py"]), None, HOST, [])
    assert not (tmp_path / "ran").exists()
    with pytest.raises(MustBeTyped, match="addresses of its own"):
        load_as_in_run(
            stored_run(tmp_path, rows=looking_by({"op": "http", "param": ["/me"]})), None, HOST, []
        )
    scenario = load_as_in_run(stored_run(tmp_path, "flag=b", "target.url=tcp://127.0.0.1:2"), None, HOST, [])
    assert (scenario.url, scenario.launch) == (HOST, None)


def test_a_folder_called_starter_is_not_trusted_as_the_starter(tmp_path, monkeypatch):
    stored_run(tmp_path / "starter", plugins=["theirs.py"])
    (tmp_path / "starter" / "trial.yaml").rename(tmp_path / "starter" / "scenario.yaml")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(MustBeTyped, match="plug-ins"):
        load_as_in_run(Invocation("starter"), None, HOST, [])


def test_what_was_masked_or_has_gone_is_asked_for(tmp_path):
    stored = stored_run(tmp_path, "zone=***")
    with pytest.raises(MustBeTyped, match="give these again: zone"):
        load_as_in_run(stored, None, HOST, [])
    with pytest.raises(MustBeTyped, match=r"in place of \*\*\* in --host, --set zone"):
        load_as_in_run(stored, None, "ws://127.0.0.1:1/?token=***", ["zone=***"])
    with pytest.raises(MustBeTyped, match=r"is not at gone\.yaml"):
        load_as_in_run(replace(stored, scenario="gone.yaml"), None, HOST, [])
