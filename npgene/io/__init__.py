"""Files to and from cohorts, gene sets and result tables."""
