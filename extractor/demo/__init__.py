"""The demo: an invented hospital's reports, loaded into a registry on the embedded PostgreSQL."""
