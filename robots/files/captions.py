"""Telling the rows that describe a table's columns from its data."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum

# Type rows and captions lie within this many rows under the header.
CAPTION_ROWS = 4
# A row is compared with this many of those below it.
COMPARED_ROWS = 20

_TYPE_NAME = re.compile(
    r"(u?int(eger)?\d*|bigint|long|short|float\d*|double|decimal|number|str(ing)?|(var)?char|text|bool(ean)?"
    r"|list|array|table|map|dict|json|yaml|lua|any|enum|date(time)?|time(stamp)?"
    r"|整数|整型|数字|字符串|文本|数组|列表)\??(\[\w*\]|<[\w, ]*>|\([\d, ]+\))*([#&]\w+=.*)?",
    re.IGNORECASE,
)
# Somebody may be called Long or Max, but not these.
_SURE_TYPE = re.compile(r"u?int|str|varchar|bool|float|整|字符串|文本", re.IGNORECASE)
# Who a column is exported to.
_AUDIENCE = re.compile(r"[cs]|c[,/|]?s|sc|client|server|both|all|key|前端|后端|客户端|服务[器端]", re.I)
_CAPTION = re.compile(
    r"(?:account|login|user|player|nick|name|pass(?:word)?|pwd|secret|token|e?mail|u?id|number|level|server"
    r"|notes?|[账帐帳賬][号號户戶]|用[户戶]|玩家|角色|机器人|测试|登[录陆錄入]|密[码碼]|口令|令牌|[昵暱][称稱]"
    r"|姓?名[称稱字]?|[编編序][号號]|[邮郵]箱|手[机機][号號]?|等[级級]|服务器|区服|[备備][注註]|说明|描述|唯一"
    r"|消息|协议号?|アカウント|ユーザー?|パスワード|名前|계정|아이디|이름|비밀번호|логин|имя|пароль"
    r"|уч[её]тная|запись|аккаунт|пользовател[ья]|benutzer|konto|passwort|kennwort|usu[aá]rio|cuenta|nombre|nome"
    r"|contraseña|senha|utilisateur|identifiant|compte|motdepasse){1,6}"
)

Cells = Mapping[str, str]


class Role(Enum):
    DATA = "data"
    CAPTION = "caption"
    # Unlike the data, but it could be data all the same.
    UNSURE = "unsure"


def plain(heading: str) -> str:
    """Without case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", heading)).casefold()


def is_type_row(cells: Iterable[str]) -> bool:
    """Most are types. The others may be a studio's own."""
    filled = [cell for cell in cells if cell]
    types = sum(bool(_TYPE_NAME.fullmatch(cell)) for cell in filled)
    return types * 2 > len(filled) and not any(cell[0].isdigit() for cell in filled)


def is_caption_word(cell: str) -> bool:
    """Such as `Login name` or `密码 (必填)`."""
    return bool(_CAPTION.fullmatch(plain(re.split(r"[(（\n]", cell)[0])))


def leading_roles(rows: Sequence[Cells], is_free_text: bool) -> list[Role]:
    """The roles of the rows that come before the first of data, given the first rows under the header.

    In a table of free text, such as accounts, any row at all could be data.
    """
    block = range(min(len(rows), CAPTION_ROWS))
    types_at = next((at for at in block if _is_surely_types(rows[at])), None)
    roles: list[Role] = []
    for at in block:
        # Rows that follow may be captions too, so the comparison starts as far down as it can.
        below = rows[max(at + 1, min(CAPTION_ROWS, len(rows) - 2)) :]
        role = role_of(rows[at], below, is_free_text, has_types=types_at is not None)
        if role is Role.DATA:
            if types_at is None or at > types_at or _has_number(rows[at]):
                break
            role = Role.UNSURE if is_free_text else Role.CAPTION
        roles.append(role)
    return roles


def role_of(row: Cells, data: Sequence[Cells], is_free_text: bool, has_types: bool = False) -> Role:
    cells = {column: cell for column, cell in row.items() if cell}
    if _is_surely_types(row):
        return Role.CAPTION
    if _has_number(row) or not data:
        return Role.DATA
    if is_type_row(cells.values()) or all(map(_AUDIENCE.fullmatch, cells.values())):
        return Role.CAPTION if len(cells) > 1 and (has_types or not is_free_text) else Role.UNSURE
    unlike = {
        column
        for column, cell in cells.items()
        if plain(cell) == plain(column) or _stands_out(cell, column, data)
    }
    worded = {column for column, cell in cells.items() if is_caption_word(cell)}
    odd = len(unlike | worded)
    if odd == len(cells) > 1 and not is_free_text:
        return Role.CAPTION
    if len(unlike) == len(cells) > 1 and len(worded) > (len(cells) / 2 if has_types else len(cells) - 1):
        return Role.CAPTION
    return Role.UNSURE if is_free_text and odd * 2 > len(cells) else Role.DATA


def is_like_data(row: Cells, data: Sequence[Cells]) -> bool:
    """Whether each cell has a shape that the data has in its column."""
    return role_of(row, data, is_free_text=True) is Role.DATA and all(
        any(_shape(cell) == _shape(each[column]) for each in data) for column, cell in row.items()
    )


def _is_surely_types(row: Cells) -> bool:
    cells = row.values()
    return is_type_row(cells) and any(_SURE_TYPE.match(cell) and _TYPE_NAME.fullmatch(cell) for cell in cells)


def _has_number(row: Cells) -> bool:
    return any(_shape(cell) == "number" for cell in row.values() if cell)


def _stands_out(cell: str, column: str, data: Sequence[Cells]) -> bool:
    """Words among numbers, or prose among single words."""
    shapes = {_shape(row[column]) for row in data if row[column]}
    shape = _shape(cell)
    return shapes == {"number"} if shape == "word" else shape not in shapes


def _shape(cell: str) -> str:
    if not cell:
        return "empty"
    if re.fullmatch(r"[-+]?\d[\d\s.,:/+TZ-]*|0x[0-9a-fA-F]+", cell):
        return "number"
    if cell.startswith(("[", "{", "$")):
        return "word"
    if cell.isascii() and " " not in cell:
        return "word"
    return "caption" if _CAPTION.search(cell.casefold()) else "phrase" if cell.isascii() else "other script"
