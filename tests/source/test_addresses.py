from urllib.parse import quote

import pytest

from extractor.errors import RefusedError
from extractor.source.addresses import address
from extractor.source.connecting import source_url
from extractor.source.queries import as_subquery
from extractor.source.settings import SourceSettings

ODBC = "mssql+pyodbc:///?odbc_connect="


def address_of(url: str) -> str:
    return address(source_url(SourceSettings(url=url)))


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:SECRET@ris/?dbname=@@",
        "postgresql://ris/main?dbname=@@&password=SECRET",
        "postgresql:///?service=@@",
        "postgresql://@@:SECRET@ris",
        "postgresql://ris/main?options=-csearch_path%3D@@",
        "oracle://me:SECRET@ris:1521/?service_name=@@",
        "mysql://ris/?database=@@",
        ODBC + quote("Driver={ODBC 18};Server=ris;PWD={a;Server=SECRET};Database=") + "@@",
        ODBC + quote("UID=me;PWD=SECRET;DSN=") + "@@",
    ],
)
def test_test_and_production_differ_and_no_password_shows(url):
    production, test = (address_of(url.replace("@@", name, 1)) for name in ("prod", "test"))
    assert production != test
    assert "SECRET" not in production


def test_spellings_of_one_database_agree():
    other = "postgres://you:new@/?host=ris&port=5432&dbname=main&sslmode=require"
    assert address_of("postgresql://me@ris/main") == address_of(other) == "postgresql://ris/main"


def test_a_bond_made_by_the_first_release_holds_and_is_completed(postgres_site, postgres):
    site = postgres_site
    site.add("r1")
    by_parameter = site.source_url.replace("/source?", "/?") + "&dbname="
    site.source_url = f"{by_parameter}source"
    site.run()
    site.rows("UPDATE registry.source SET identity = regexp_replace(identity, 'source$', ''), is_first_identity = true")
    site.run()
    site.source_url = f"{by_parameter}postgres"
    site.in_source("CREATE TABLE IF NOT EXISTS ct_reports (report_id text, text text)")
    with pytest.raises(RefusedError, match=r"filled from .*/source, not from .*/postgres"):
        site.run()


@pytest.mark.parametrize(
    ("query", "dropped"),
    [
        ("SELECT * FROM r ", "order\nby id DESC;"),
        ("SELECT [top], 'top' FROM (SELECT TOP 5 * FROM r ORDER BY id) x ", "ORDER BY 1 -- top first"),
        ("SELECT TOP 5 * FROM r ORDER BY id", ""),
        ("SELECT * FROM r ORDER BY id OFFSET 5 ROWS", ""),
        ("SELECT rank() OVER (ORDER BY id), [order] FROM r /* ORDER BY id */", ""),
    ],
)
def test_sql_server_is_not_given_an_order_that_it_refuses_in_a_subquery(query, dropped):
    assert as_subquery(query + dropped, "mssql") == f"{query}\n"
    assert dropped.rstrip(";") in as_subquery(query + dropped, "postgresql")
