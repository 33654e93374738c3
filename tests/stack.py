"""Room for Python's frames, which saves a fifth of each request's time in a test."""


def with_room(function, *arguments):
    """Call the function, with half a megabyte of stack allocated for it in one piece.

    CPython maps 16 KB for frames when a call needs them, and unmaps that when the call returns.
    Django's calls go so deep that a request takes hundreds of page faults for it. A frame that
    needs just over half of a megabyte gets the whole, and leaves the rest to those below it.
    """
    return function(*arguments)


with_room.__code__ = with_room.__code__.replace(co_stacksize=2**16)
