"""Touches that plain Markdown cannot give: links on equation numbers, and trimmed examples."""

import re

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.nodes import make_refnode

from refknn.equations import equations

EQUATIONS = {equation.number: equation for equation in equations()}
NUMBER = re.compile(rf"\b({'|'.join(EQUATIONS)})\b")


def link_equations(app: Sphinx, tree: nodes.document, page: str) -> None:
    for text in list(tree.findall(nodes.Text)):
        parts = NUMBER.split(text)
        if len(parts) > 1 and isinstance(text.parent, nodes.paragraph):
            pieces = [link(app, page, it) if it in EQUATIONS else nodes.Text(it) for it in parts]
            text.parent.replace(text, pieces)


def link(app: Sphinx, page: str, number: str) -> nodes.reference:
    to = EQUATIONS[number]
    section = nodes.make_id(to.heading)
    return make_refnode(
        app.builder, page, f"specs/{to.spec}", section, nodes.Text(number), to.title
    )


def trim_examples(_: Sphinx, tree: nodes.document) -> None:
    """Drop the blank line that tells doctest where an example ends."""
    for block in tree.findall(nodes.literal_block):
        if block.get("language") == "pycon":
            block.rawsource = block.astext().rstrip()
            block[:] = [nodes.Text(block.rawsource)]


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-read", trim_examples)
    app.connect("doctree-resolved", link_equations)
    return {"parallel_read_safe": True}
