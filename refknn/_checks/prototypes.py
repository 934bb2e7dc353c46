"""The default of k-means that both backends share."""

MAX_ITER = 300
