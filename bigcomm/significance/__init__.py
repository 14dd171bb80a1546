"""What stands out from the noise: the test of a partition, and the count of communities."""
