"""Who is most active: the two heap jobs, and rankings made from them."""
