# There is no wider level: it would gain nothing, since a node has few children.

include "walk.pxi"
