"""`podtruth explore`: generating programs, running them, and working out what they found."""
