"""Speed beside the peers, measured side by side. `make bench` runs it all."""
