"""The subcommands of ``refknn``: each public module here is one, under the module's name.

A module has a docstring, which is its help, ``add_arguments(parser)``, and ``run(options)``, which
may return an exit status. It imports all but the standard library inside ``run``, so that
``--help`` answers at once. It raises ValueError or OSError for a user's mistake.
"""
