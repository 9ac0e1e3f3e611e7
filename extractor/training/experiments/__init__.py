"""A recipe's runs, and their results and plots."""
