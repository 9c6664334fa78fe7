"""Samples, contrasts, subjects, normalisation and gene sets."""
