"""Neighbours as evidence, and Dempster-Shafer theory."""

from .decisions import *
from .mass_functions import *
from .supports import *
