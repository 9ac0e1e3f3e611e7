"""TNM, Lung-RADS and Fleischner, derived from a report's facts."""
