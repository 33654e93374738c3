"""The metrics figures on gold with gaps, where each two systems use the segments rated for both.

Gold and entries are flat arrays of the rated cells here, which a `RatedCells` lays out.
"""
