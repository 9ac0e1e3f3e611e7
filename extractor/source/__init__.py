"""Reports going in: from files, and from a source database that is only ever read."""
