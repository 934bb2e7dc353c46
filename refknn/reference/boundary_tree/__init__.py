"""Boundary trees and forests."""

from .decisions import *
from .walks import *
