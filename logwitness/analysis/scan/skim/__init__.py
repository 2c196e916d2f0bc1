"""Profiles large logs without parsing every line.

Lines that are equal once their numbers and ids are blanked share a stencil. The parser reads a few lines of each
stencil, and the others take their time and duration from fixed places. The profile is the one that parsing would give.
"""
