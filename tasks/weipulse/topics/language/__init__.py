"""From raw text to terms: folding, cleaning, segmentation and the vocabulary."""
