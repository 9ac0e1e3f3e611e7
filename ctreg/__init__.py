"""Chest CT reports to lesions, nodes, findings, TNM stage and Lung-RADS. docs/python.md is the guide.

These names are the whole public interface. The package `extractor`, which does the work, may change in any release.
"""

from extractor.api import Entity, TaggedReport, extract, iter_extract, tag
from extractor.errors import CtregError
from extractor.records.record import Record
from extractor.source.files import read_reports
from extractor.source.report import Report

__all__ = [
    "CtregError",
    "Entity",
    "Record",
    "Report",
    "TaggedReport",
    "extract",
    "iter_extract",
    "read_reports",
    "tag",
]
