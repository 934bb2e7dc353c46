"""Orange's headers: a row of types and a row of flags below the names, or both before each name."""

import re
from typing import NamedTuple

from .layout import Layout, records
from .numerals import mostly_numbers
from .sheet import Sheet, column_names

TYPES = {
    **dict.fromkeys(["c", "continuous", "n", "numeric"], "numeric"),
    **dict.fromkeys(["d", "discrete", "categorical"], "nominal"),
    **dict.fromkeys(["s", "string", "text"], "string"),
    **dict.fromkeys(["t", "time"], "time"),
}
FLAGS = {"c": "class", "m": "meta", "i": "ignore", "w": "weight"}
# As in "cD#species": the flags in small letters and the type in a capital.
PREFIXED = re.compile(r"([cmiw]?)([CDST]?)#(.+)")
GAPS = {"?", "~", ".", "NA", "nan"}


class Declarations(NamedTuple):
    """Each column's type, which may be a list of its values, and its flag."""

    layout: Layout
    types: list[str]
    flags: list[str]

    @property
    def texts(self) -> list[str]:
        """The columns that are declared to hold something other than numbers."""
        names = column_names(self.layout.names)
        return [
            name for name, kind in zip(names, self.types) if kind and TYPES.get(kind) != "numeric"
        ]

    def apply(self, sheet: Sheet) -> None:
        sheet.notes[0], sheet.gaps = "Orange", GAPS
        columns = list(zip(column_names(self.layout.names), self.types, self.flags))
        classes = [name for name, _, flag in columns if flag == "class"]
        if len(classes) > 1:
            sheet.unused |= dict.fromkeys(classes, "one of several classes")
        sheet.target = classes[0] if len(classes) == 1 else None
        for name, declared, flag in columns:
            if name not in sheet.columns:
                continue
            kind = TYPES.get(declared)
            if flag not in ("", "class") or kind == "string":
                sheet.unused[name] = "not features in Orange"
            if kind == "time" and not mostly_numbers(sheet.sample(name)):
                sheet.dates[name] = "ISO8601"
            if kind in ("numeric", "time"):
                sheet.numeric.add(name)
            elif declared:
                sheet.nominal[name] = [] if kind else _words(declared)


def find_declarations(head: list[str], separator: str) -> Declarations | None:
    rows = dict(records(head, separator))
    if separator == " " or not (names := rows.pop(1, [])):
        return None
    types, flags = ((rows.get(line, []) + [""] * len(names))[: len(names)] for line in (2, 3))
    if _are_declarations(types, flags, separator):
        data = {line: row for line, row in rows.items() if line > 3}
        return Declarations(Layout(names, True, [], data), types, list(map(_flag, flags)))
    matches = [PREFIXED.fullmatch(name) for name in names]
    parts = [m.groups() if m and (m[1] or m[2]) else ("", "", n) for m, n in zip(matches, names)]
    # One name such as "C#skill" proves nothing.
    if not any(flag and kind for flag, kind, _ in parts):
        return None
    layout = Layout([name for *_, name in parts], True, [], rows)
    return Declarations(layout, [p[1].lower() for p in parts], [_flag(p[0]) for p in parts])


def _are_declarations(types: list[str], flags: list[str], separator: str) -> bool:
    words = (word for cell in flags for word in _words(cell))
    if not all(word in FLAGS or word in FLAGS.values() or "=" in word for word in words):
        return False
    if not all(kind in TYPES or not kind or " " in kind for kind in types):
        return False
    # Rows of data can look the same, if their values are single letters or an empty line follows.
    has_feature = not all(map(_flag, flags))
    has_type = separator == "\t" and not TYPES.keys().isdisjoint(types)
    return has_feature and (has_type or any(map(_flag, flags)))


def _flag(cell: str) -> str:
    return next((FLAGS.get(word, word) for word in _words(cell) if "=" not in word), "")


def _words(cell: str) -> list[str]:
    """A backslash makes a space part of a word."""
    return [word.replace("\\ ", " ") for word in re.findall(r"(?:\\ |[^ ])+", cell)]
