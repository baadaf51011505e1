"""One module a chapter. Its function `chapter` yields the parts in order."""
