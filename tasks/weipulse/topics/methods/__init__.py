"""The spaces in which texts are compared, the search for neighbours, and their vote."""
