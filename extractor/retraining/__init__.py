"""Models retrained on a site's corrections, and the rule that promotes them."""
