"""Carrying registrars' work over to a text that differs only in layout. The caller holds the transaction."""

import json
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, text

from extractor.records.rows import Span
from extractor.text.layout import Layout, layout_of, moved

_PRESENT_TEXTS = text("""
    SELECT c.report_id, c.text_hash, c.words_hash, c.gaps, t.text, registry.text_hash(t.text) AS present_hash
    FROM registry.corrected_texts c JOIN registry.report_texts t USING (report_id) WHERE report_id = ANY(:ids)
""")
_OF_OLD = "WHERE report_id = :report_id AND text_hash = :old"


def note_layouts(connection: Connection, report_ids: Collection[str]) -> None:
    """Before these reports' texts are replaced or deleted. It keeps none of their words."""
    note = text(f"UPDATE registry.corrected_texts SET words_hash = :words_hash, gaps = :gaps {_OF_OLD}")
    for row in connection.execute(_PRESENT_TEXTS, {"ids": list(report_ids)}).all():
        if row.text_hash == row.present_hash and not row.words_hash:
            connection.execute(
                note, {"report_id": row.report_id, "old": row.text_hash, **layout_of(row.text)._asdict()}
            )


def follow_texts(connection: Connection, report_ids: Collection[str]) -> None:
    """After these reports have been written."""
    rows = connection.execute(_PRESENT_TEXTS, {"ids": list(report_ids)}).all()
    settled = {row.report_id for row in rows if row.text_hash == row.present_hash}
    for row in rows:
        if row.report_id not in settled and (new := layout_of(row.text)).words_hash == row.words_hash:
            key = {"report_id": row.report_id, "old": row.text_hash, "new": row.present_hash}
            _carry_over(connection, key, Layout(row.words_hash, row.gaps), new)
            settled.add(row.report_id)


def _carry_over(connection: Connection, key: dict[str, str], old: Layout, new: Layout) -> None:
    def move(span: Span) -> Span:
        return moved(span, old, new)

    def move_tagged(sentence: Span, tagged: list[Any]) -> list[Any]:
        """Entities' offsets are from the start of their sentence."""
        start, new_start = sentence[0], move(sentence)[0]
        return [
            [label, [[at - new_start for at in move((start + first, start + last))] for first, last in spans]]
            for label, spans in tagged
        ]

    def move_within(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(move_within, value))
        if not isinstance(value, dict):
            return value
        value = {
            name: list(map(move, part)) if name == "evidence" else move_within(part) for name, part in value.items()
        }
        if "start" in value:
            value["start"], value["end"] = move((value["start"], value["end"]))
        return value

    def select(columns: str, table: str) -> list[Any]:
        return list(connection.execute(text(f"SELECT ctid, {columns} FROM registry.{table} {_OF_OLD}"), key))

    def update(table: str, row: Any, **values: object) -> None:
        assignments = ", ".join(f"{name} = :{name}" for name in values)
        query = text(f"UPDATE registry.{table} SET text_hash = :new, {assignments} WHERE ctid = CAST(:row AS tid)")
        written = {name: json.dumps(each) if isinstance(each, list | dict) else each for name, each in values.items()}
        connection.execute(query, {**key, **written, "row": row.ctid})

    copy = f"""
        INSERT INTO registry.corrected_texts (report_id, text_hash, language, made_from, missing_since)
        SELECT report_id, :new, language, made_from, missing_since FROM registry.corrected_texts {_OF_OLD}
    """
    connection.execute(text(copy), key)
    for row in select("start_offset, end_offset", "corrections"):
        start, end = move(row[1:])
        update("corrections", row, start_offset=start, end_offset=end)
    for row in select("start_offset, end_offset, tagged", "reviewed_sentences"):
        start, end = move(row[1:3])
        update("reviewed_sentences", row, start_offset=start, end_offset=end, tagged=move_tagged(row[1:3], row.tagged))
    for row in select("was, now, sheet, sentences", "reviews"):
        sentences = row.sentences and [
            [[*move(sentence[:2]), *sentence[2:]], move_tagged(sentence[:2], tagged)]
            for sentence, tagged in row.sentences
        ]
        documents = {name: move_within(getattr(row, name)) for name in ("was", "now", "sheet")}
        update("reviews", row, sentences=sentences, **documents)
    connection.execute(text(f"DELETE FROM registry.corrected_texts {_OF_OLD}"), key)
