"""Build the manual with ``sphinx-build -W -n docs docs/_build``. It needs no network."""

import sys
from pathlib import Path

import refknn

sys.path.append(str(Path(__file__).parent / "_ext"))

project = "refknn"
author = copyright = "The refknn developers"
release = refknn.__version__
language = "en_GB"

extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.mathjax",
    "sphinx.ext.viewcode",
    "sphinx-mathjax-offline",
    "numpydoc",
    "derived",
    "polish",
]
exclude_patterns = ["_build", "generated/estimators.rst"]
templates_path = ["_templates"]
default_role = "code"
smartquotes = False

# The Markdown that GitHub renders too.
myst_enable_extensions = ["dollarmath"]
myst_fence_as_directive = ["math"]
myst_heading_anchors = 3

autosummary_generate = ["generated/estimators.rst"]
autodoc_typehints = "none"
autodoc_preserve_defaults = True
autodoc_member_order = "bysource"
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"refknn {release}"
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_copy_source = False
html_domain_indices = False
