"""Services that undo an organiser's mistakes, and so reach into the rows of several apps."""
