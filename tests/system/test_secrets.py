import base64
import json
import random
from urllib.parse import quote

import msgspec
import pytest

from robots.system import secrets
from robots.system.secret_values import ValueSet
from robots.system.secrets import learn_from, redact, redact_bytes, redact_name, shorten

CREDENTIALS = """password Password2
new_password passwordHash pwd user_pw pass pin token accessToken accesstoken refresh_token
X-Auth-Token Authorization Proxy-Authorization Cookie Set-Cookie api_key X-API-Key apiKey
client_secret sessionId session_key JSESSIONID PHPSESSID sid ticket steam_ticket jwt signature auth_code 密码
登录密码 パスワード Пароль Passwort contraseña senha PSW mot_de_passe"""
OTHERS = """tokens token_type tokenExpiresIn author possession battle_pass ping spin key map_key name id code
resenha"""


@pytest.mark.parametrize("name", CREDENTIALS.split())
def test_a_credential_is_masked_under_its_name_and_wherever_it_comes_back(name):
    assert redact(json.dumps({name: "hunter-2x"}, ensure_ascii=False)) == f'{{"{name}": "***"}}'
    assert redact("bad hunter-2x") == "bad hunter-2x"
    assert learn_from({"me": [{name: "hunter-2x"}]})
    assert redact("bad hunter-2x") == "bad ***"


@pytest.mark.parametrize("name", OTHERS.split())
def test_other_fields_stay_readable(name):
    text = json.dumps({name: "hunter-2x"})
    assert not learn_from({name: "hunter-2x"})
    assert redact(text) == text


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("ws://host/play?room=7&ticket=abc&v=2", "ws://host/play?room=7&ticket=***&v=2"),
        ("https://host/?key=abc", "https://host/?key=***"),
        ("mongodb://game:p@ss@db/x", "mongodb://game:***@db/x"),
        ("Authorization: Bearer eyJhbGciOi.J1", "Authorization: Bearer ***"),
        ("issued token 4f9a77c1d2 to ann", "issued token *** to ann"),
        ("{ user: 'ann', password: 'a b' }", "{ user: 'ann', password: '***' }"),
        (r'{"password":"a\"b","pin":4711}', '{"password":"***","pin":***}'),
        (r'"{\"token\":\"abc\"}"', r'"{\"token\":\"***\"}"'),
        ("<login><token>abc</token></login>", "<login><token>***</token></login>"),
        ("session 2026-01-02T07:00:01 auth 192.0.2.17 ?code=404",) * 2,
        ("refresh_token: refused with code 7", "refresh_token: refused with code 7"),
        ('{"token":3,"pass":true,"password":""}', '{"token":3,"pass":true,"password":""}'),
    ],
)
def test_text_is_masked_by_what_it_says(text, masked):
    assert redact(text) == masked


def test_every_spelling_of_a_value_is_masked():
    value = 'pä/ss "w"+d'
    learn_from({"password": value})
    once = json.dumps(value)[1:-1]
    for spelt in (value, once, json.dumps(once)[1:-1], quote(value, safe=""), repr(once.encode())[2:-1]):
        assert redact(f"<{spelt}>") == "<***>"


def test_headers_give_the_secret_without_its_wrapping():
    basic = base64.b64encode(b"ann:swordfish").decode()
    learn_from({"Authorization": f"Basic {basic}", "Set-Cookie": "s=0123abcd; Path=/lobby/europe"})
    learn_from({"cookie": "lang=en-US; t=4567efgh"})
    assert redact(f"{basic} swordfish 0123abcd 4567efgh") == "*** *** *** ***"
    assert redact("ann /lobby/europe en-US") == "ann /lobby/europe en-US"


def test_secrets_in_other_shapes():
    learn_from(
        {"session": {"id": "aaaa1111", "user": "annabel"}, "token": b"\x00\xff\x01\xfe", "sid": 7654321}
    )
    learn_from({"url": "ws://host/?ticket=b%2Bb2222", "pin": 404})
    assert redact("aaaa1111 annabel 00ff01fe 7654321 b+b2222 404") == "*** annabel *** *** *** 404"
    assert redact_bytes(b"\x0a\x04\x00\xff\x01\xfe") == b"\x0a\x04****"


def test_a_scenario_names_more_in_any_spelling():
    secrets.add_names(["device_id", "card"])
    assert redact('{"deviceId":"x1"} ?Device-ID=x2') == '{"deviceId":"***"} ?Device-ID=***'
    learn_from({"card": {"number": "4111", "holder": "annabel"}})
    assert redact("4111 annabel") == "*** ***"


def test_a_plain_word_is_a_secret_only_as_a_password():
    learn_from({"auth": "guest", "note": "session=true", "password": "dragon"})
    assert redact("guest true dragon") == "guest true ***"


@pytest.mark.parametrize(
    "shape", ["{}", "{}\n", "OK {}", [0, ["{}"]], {"args": [None, "{}"]}, {"result": "{}"}]
)
def test_a_token_that_no_field_names_is_known_by_its_looks(shape):
    secrets.learn_unnamed(json.loads(json.dumps(shape).replace("{}", "3f9a0c77d2e14b58")))
    secrets.learn_unnamed(["bot-12345", "denied", {"order": "order-0000000000017"}])
    assert redact("3f9a0c77d2e14b58") == "***"
    assert "***" not in redact("bot-12345 denied order-0000000000017")


@pytest.mark.parametrize("value", ["abc", "x" * 40, "x" * 300, b"\x01\x02", 4711, 654321, 2**40])
def test_messagepack_is_masked_by_its_keys_even_when_cut_short(value):
    packed = msgspec.msgpack.encode({"tokens": 654321, "accessToken": value})
    size = {int: {4711: 2, 654321: 4}.get(value, 8)}.get(type(value)) or len(value)
    assert redact_bytes(packed) == packed[:-size] + b"*" * size
    assert redact_bytes(packed[:-1]) == packed[:-size] + b"*" * (size - 1)


def test_a_weak_password_leaves_longer_words_and_numbers_alone():
    learn_from([{"password": "test"}, {"password": "password"}, {"password": "123456"}])
    clear = 'latest testing change_password 91234567 {"password":1}'
    assert redact(clear) == clear
    assert redact_bytes(b"\x12\x061234562\x01") == b"\x12\x06******2\x01"
    assert redact(r"test, \ntest %20123456 password.") == r"***, \n*** %20*** ***."


def test_any_secret_can_travel_to_another_process():
    secrets.start_learning()
    learn_from([{"token": b"\xff\xfe\x00\x80"}, {"token": "cut-\ud83d"}])
    taken = msgspec.msgpack.decode(msgspec.msgpack.encode(secrets.take_learned()))
    secrets.start_learning()
    secrets.learn_taken(taken)
    assert redact_bytes(b"<\xff\xfe\x00\x80> cut-\\ud83d") == b"<****> **********"


def test_a_weak_password_renames_no_request():
    learn_from([{"password": "login"}, {"token": "f00d-f00d"}])
    assert redact_name("guest_login") == "guest_login"
    assert redact_name("GET /rooms/f00d-f00d") == "GET /rooms/***"


def test_no_part_of_a_secret_is_left_at_a_cut():
    secrets.learn("0123456789")
    assert shorten("ab0123456789cd", 6) == "ab***c"
    assert redact_bytes(b"ab0123456789cd", 6) == b"ab****"


def test_old_tokens_are_forgotten_but_not_those_in_use_or_in_the_scenario(monkeypatch):
    monkeypatch.setattr(secrets, "MAX_LEARNED", 10)
    secrets.remember_in({"password": "swordfish"})
    for number in range(100):
        secrets.learn(f"token-{number:03}")
        secrets.learn("in-use")
    assert redact("token-000 token-099 in-use swordfish") == "token-000 *** *** ***"


@pytest.mark.parametrize(("tries", "sizes"), [(200, (0, 90)), (2, (60_000, 70_000))])
def test_a_value_set_finds_what_a_plain_search_finds(tries, sizes):
    chance = random.Random(1)
    for _ in range(tries):
        values = {bytes(chance.choices(b"ab", k=chance.randint(4, 9))) for _ in range(5)}
        data, found = bytes(chance.choices(b"ab", k=chance.randint(*sizes))), ValueSet()
        for value in values:
            found.add(value)
        expected = {(at, at + len(v)) for v in values for at in range(len(data)) if data.startswith(v, at)}
        assert set(found.find(data, len(data))) == expected


@pytest.mark.parametrize(
    ("value", "packed"),
    [
        (0x1122334455667788, bytes.fromhex("8877665544332211")),
        (0x1122334455667788, bytes.fromhex("1122334455667788")),
        (-0x11223344, (-0x11223344).to_bytes(4, "little", signed=True)),
        (0x0FFFFFFF, bytes.fromhex("ffffff7f")),
        ("Zq8Lm3xK", "Zq8Lm3xK".encode("utf-16-le")[:-1]),
    ],
)
def test_a_secret_is_masked_as_packed_messages_spell_it(value, packed):
    secrets.learn_from({"session_id": value})
    assert secrets.redact_bytes(b"\x01" + packed + b"\x02") == b"\x01" + b"*" * len(packed) + b"\x02"
