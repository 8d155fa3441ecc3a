"""Read texts, labels and keywords from files as people keep them."""
