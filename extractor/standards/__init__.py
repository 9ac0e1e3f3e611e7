"""Exports in the standards that other systems take: FHIR by mCODE, OMOP and NAACCR."""
