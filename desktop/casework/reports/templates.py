"""Fill the templates in `resources/reports/`. Every value that goes into an HTML or XML template is escaped."""

from functools import cache

import jinja2

from casework.system.home import resource


def render_template(name: str, **values: object) -> str:
    return _environment().get_template(name).render(values)


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(resource("reports")),
        autoescape=jinja2.select_autoescape(["html", "xml"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
