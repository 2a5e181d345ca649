"""Graphs: the type, readers, public data sets, splits and operators."""
