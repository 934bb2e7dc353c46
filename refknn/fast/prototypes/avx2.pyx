include "clustering.pxi"
