"""Statistics on arrays: order statistics, splits, scorers, criteria and classifiers."""
