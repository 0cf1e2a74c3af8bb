"""One offline HTML page from a template that extends the shared `page.html`."""

import base64
import hashlib
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from robots.render.text import printable_lines

_SCRIPTS = ("hover.js", "tables.js")


def _shown(value: object) -> object:
    return printable_lines(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _script() -> dict[str, Markup]:
    """The one script of `interactive.html`, and the hash by which the page's policy lets it run."""
    text = "".join(Path(__file__).with_name(name).read_text(encoding="utf-8") for name in _SCRIPTS)
    digest = base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
    return {"page_script": Markup(text), "page_script_hash": Markup(f"sha256-{digest}")}


@cache
def _environment(folder: Path) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder, Path(__file__).parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(_script())
    return environment


def render_page(template: Path, **context: object) -> str:
    return _environment(template.parent).get_template(template.name).render(context)
