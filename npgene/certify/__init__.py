"""Certification on a holdout, exported classifiers and prediction."""
