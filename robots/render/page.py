"""One offline HTML page from a template that extends the shared `page.html`."""

from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from robots.render.text import printable_lines


def _shown(value: object) -> object:
    return printable_lines(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _environment(folder: Path) -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder, Path(__file__).parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render_page(template: Path, **context: object) -> str:
    return _environment(template.parent).get_template(template.name).render(context)
