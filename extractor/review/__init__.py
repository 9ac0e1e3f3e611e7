"""What a registrar sees of a report, and how they correct it."""
