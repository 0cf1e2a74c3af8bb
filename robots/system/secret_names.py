"""Which names stand for a credential, and the values that text gives under such a name."""

import re
from collections.abc import Iterator
from functools import lru_cache

# A name is split into words, since "author" and "possession" are no credentials, and nor are "tokens".
_LAST_WORDS = frozenset({
    "auth", "authorization", "bearer", "cookie", "cookies", "credential", "credentials", "jwt", "otp", "pin",
    "pw", "pwd", "sess", "session", "sig", "signature", "ticket",
})  # fmt: skip
# "Password" in other languages, where it is also part of other words.
_PASSWORD_WORDS = frozenset(
    {"geslo", "haslo", "heslo", "mdp", "parola", "psw", "pswd", "sandi", "senha", "sifre"}
)
_LAST_WORDS |= _PASSWORD_WORDS
_WHOLE_NAMES = frozenset({"pass", "sid", "sign"})
_KINDS_OF_KEY = ("access", "aes", "api", "app", "client", "encryption", "license", "private", "signing")
# These may be written with no break before them, as in "accesstoken" and "JSESSIONID".
_ENDINGS = (
    "authcode", "authkey", "secret", "secretkey", "sessid", "sessionid", "sessionkey", "token",
    *(f"{kind}key" for kind in _KINDS_OF_KEY),
)  # fmt: skip
_ANYWHERE = (
    "passcode", "passphrase", "passwd", "password",
    "adgangskode", "contrasena", "contraseña", "hasło", "jelszó", "kennwort", "lösenord", "matkhau",
    "motdepasse", "mậtkhẩu", "passord", "passwort", "salasana", "wachtwoord", "şifre",
    "令牌", "口令", "密码", "密碼", "密钥", "トークン", "パスワード", "비밀번호", "пароль",
)  # fmt: skip
_CHOSEN = re.compile("|".join(("pass", "pw", "secret", "token", *_ANYWHERE, *sorted(_PASSWORD_WORDS))))
# "session_id" is as secret as "session", and "token_type" is not.
_FORMS = frozenset({"b", "code", "data", "hash", "id", "key", "md", "str", "string", "value"})
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_A-Za-z]+")
# Longer text is no name.
_MAX_NAME_CHARS = 100

_NAME_BEFORE = re.compile(rb"[\w\x80-\xff-]*\Z")
_SCHEME = rb"(?:bearer|basic)(?:[ ]+|%20)"
# Long, and no plain word: safe to mask where the text does not show that a value is meant.
_RANDOM = rb"(?=[\w.~+/=-]*\d|[A-Za-z]{20})[\w.~+/=-]{8,}"
# In prose, a name such as "session" is also followed by a time, an address or a count.
_NO_NUMBER = rb"(?!\d{4}-\d\d-|[\d.]+(?![\w-]))"
# What follows a name in JSON (also inside a string), Python's and Node's output, XML, a query and prose.
_VALUE = (
    rb"""(?x)([\w\x80-\xff-]{0,40}+)(?:
    \\?["']?\ ?(?:=>?|:)\ ?b?(?: "((?:[^"\\\n]|\\.)+) | '((?:[^'\\\n]|\\.)+) | \\"([^"\\\n]+) )
  | \\?["']:\ ?(\d{4,})
  | >([^<\n]+)(?=</)
  | =(?:SCHEME)?([^\s&;,"'\\<>)}\]]+)
  | (?::|\ =|\ is)?\ (?:SCHEME)?NO_NUMBER(RANDOM)
)""".replace(b"SCHEME", _SCHEME)
    .replace(b"RANDOM", _RANDOM)
    .replace(b"NO_NUMBER", _NO_NUMBER)
)
_VALUE_AFTER = re.compile(_VALUE)
_URL_PASSWORD = re.compile(rb"://[^\s/:@\"']*:([^\s/\"']+)@")
_IN_QUERY = re.compile(rb"[?&](?:key=|code=(?!\d{1,7}\b))([^\s&#\"'\\]+)")
# The end of a key in MessagePack, and the start of its value: short text, other text or bytes, or a number.
_PACKED_VALUE = re.compile(rb"(?s)[\w-]{0,31}+(?=([\xa1-\xbf]|[\xc4\xd9].|[\xc5\xda]..|[\xcd-\xcf]))")
_PACKED_KEY = re.compile(rb"[\xa1-\xbf][\w-]*\Z")
RANDOM_WORD = re.compile(_RANDOM + rb"|[\w.~+/=-]{16,}")


class SecretNames:
    def __init__(self, declared: frozenset[str] = frozenset()) -> None:
        """`declared` are a scenario's own. They match in any letter case, with or without `_` and `-`."""
        self.declared = declared
        self._declared = {"".join(_words(name)) for name in declared}
        self.is_secret = lru_cache(maxsize=4096)(self._is_secret)
        endings = (_words(name)[-1:] for name in declared)
        stems = {*_LAST_WORDS, *_WHOLE_NAMES, *_ANYWHERE, "key", "secret", "token"}
        stems |= {word for last in endings for word in last}
        spelled = {form.encode().lower() for stem in stems for form in (stem, stem.title(), stem.upper())}
        self._stem = re.compile(b"|".join(map(re.escape, sorted(spelled))))
        self._any_label = re.compile(self._stem.pattern + rb"|://[^/]*@|&code=|\?code=")

    def is_declared(self, name: str) -> bool:
        return bool(self._declared) and "".join(_words(name)) in self._declared

    def may_hold_a_word(self, name: str) -> bool:
        """A password or a test's token may. "guest" or "required" under `auth` or `ticket` is no secret."""
        return self.is_declared(name) or bool(_CHOSEN.search(name.lower()))

    def may_label(self, text: str) -> bool:
        """False if `labelled` is sure to find nothing, and much quicker."""
        return bool(self._any_label.search(text.encode(errors="replace").lower()))

    def labelled(self, data: bytes) -> Iterator[tuple[int, int]]:
        """Where each value starts and ends that follows a secret name, or is a URL's password."""
        data, original = data.lower(), data
        at = 0
        while stem := self._stem.search(data, at):
            at = stem.end()
            if packed := self._packed_value(original, *stem.span()):
                yield packed
            elif value := _VALUE_AFTER.match(data, at):
                before = _NAME_BEFORE.search(data, max(stem.start() - 40, 0), stem.start())
                name = original[before.start() if before else stem.start() : value.end(1)]
                if self.is_secret(name.decode(errors="replace")):
                    yield value.span(value.lastindex or 0)
                    at = value.end()
        yield from (found.span(1) for found in _URL_PASSWORD.finditer(data))
        if b"?" in data:
            yield from (found.span(1) for found in _IN_QUERY.finditer(data))

    def _packed_value(self, data: bytes, start: int, end: int) -> tuple[int, int] | None:
        """The value of a MessagePack key that is secret and holds this span."""
        if not (rest := _PACKED_VALUE.match(data, end)):
            return None
        key = _PACKED_KEY.search(data, max(start - 31, 0), rest.end())
        if not key or key[0][0] - 0xA0 != len(key[0]) - 1 or not self.is_secret(key[0][1:].decode()):
            return None
        kind, size = rest[1][0], int.from_bytes(rest[1][1:])
        if kind < 0xC0:
            size = kind - 0xA0
        elif len(rest[1]) == 1:
            size = 2 << (kind - 0xCD)
        return rest.end(1), min(rest.end(1) + size, len(data))

    def _is_secret(self, name: str) -> bool:
        words = _words(name) if len(name) <= _MAX_NAME_CHARS else []
        joined = "".join(words)
        if not words or joined in self._declared or joined in _WHOLE_NAMES:
            return bool(words)
        if any(part in joined for part in _ANYWHERE) or joined.endswith(_ENDINGS):
            return True
        if words[-1] in _FORMS and len(words) > 1:
            words = words[:-1]
        return words[-1] in _LAST_WORDS or "".join(words).endswith(_ENDINGS)


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]
