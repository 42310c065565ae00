"""Charts: figures go in, and a picture comes out.

`journeys` and `grids` turn figures into a `chart.Chart`, which describes a chart without drawing
it. Two drawers take that: `figure` with matplotlib, and `svg` for the page, which has no
matplotlib. Both put their labels where `labels` says.
"""
