"""A rule, and the one way in which it is applied.

the file's values → prepare → align → score → threshold → call
"""
