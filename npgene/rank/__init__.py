"""Ranking of genes and gene sets, over blocks and threads."""
