"""Make a model: from a labelled corpus, or from keywords and unlabelled posts."""
