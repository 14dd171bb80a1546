"""Mixed memberships: vertex hunting, the simplex and empirical Bayes."""
