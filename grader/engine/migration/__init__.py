"""Code that was written for an earlier release, brought up to this one.

`imports` rewrites it, `homes` finds where each name is now, and `released` knows what those releases held.
"""
