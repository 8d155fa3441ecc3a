"""The results page, and the same views as one HTML file."""
