"""The pages' templates, in which a user's text stays text."""

import jinja2


def environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("npgene.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        optimized=False,  # each is rendered once
        trim_blocks=True,
        lstrip_blocks=True,
    )
