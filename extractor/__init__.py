"""ctreg: chest CT reports in, cancer registry rows out."""
