"""Entities linked into lesions, nodes, findings, invasions and metastases."""
