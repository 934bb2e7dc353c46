include "walk.pxi"
