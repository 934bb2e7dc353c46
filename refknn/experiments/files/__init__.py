"""Reads users' files. What is ambiguous is refused, by name.

`formats` turns a file of any format into a `Sheet`. `roles` then finds the class, the opinions and
the features among the sheet's columns.
"""

from .reader import read_dataset

__all__ = ["read_dataset"]
