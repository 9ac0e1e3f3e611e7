"""What each place, size and verdict is said of."""
