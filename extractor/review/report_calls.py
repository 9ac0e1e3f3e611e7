"""The screen of one report, and the steps that are taken on it."""

from extractor.registry import review_queue
from extractor.registry.connection import writing
from extractor.registry.outside import owner_of
from extractor.registry.patient_file import read_cases
from extractor.review.calls import Answer, Answering
from extractor.review.case import Case
from extractor.review.editing import describe_changes
from extractor.review.entities import codes_of
from extractor.review.stored_view import view_of_case
from extractor.review.suggestions import suggested_values
from extractor.review.wording import TAGS, WORDING, describe_step, sentence, visible


class ReportCalls(Answering):
    def show(self, report_id: str) -> Answer:
        return self._report(self.desk.open_exam(report_id))

    def open(self) -> Answer:
        return self.show(self.call.report_id)

    again = open

    def next(self) -> Answer:
        with self.registry.begin():
            report_id = self.queue.claim_next(self.registry, self.desk.by, self.call.skipped)
            left = report_id is None and self.queue.length(self.registry)
        return self._screen("empty", {"action": "next"}, left=left) if report_id is None else self.show(report_id)

    def suggest(self) -> Answer:
        return {"values": suggested_values(self.desk.open(self.call.report_id).tagging, self.call.part, self.call.span)}

    def accept(self) -> Answer:
        self.desk.accept(self.call.report_id, self.call.version)
        with writing(self.registry):
            self.queue.note_accepted(self.registry, self.call.report_id)
        accepted = self._last_step(self.desk.open(self.call.report_id))
        return self.next() | accepted | {"note": f"Accepted {visible(self.call.report_id)}. u undoes it."}

    def row(self) -> Answer:
        call = self.call
        is_changed = self.desk.edit_row(call.report_id, call.text_hash, call.part, call.seen, call.changes)
        case = self.desk.open_exam(call.report_id)
        done = f"{sentence(describe_step(case.last_step))} u undoes it." if is_changed and case.last_step else ""
        return self._report(case) | {"note": done or "The row was already so."}

    def tag(self) -> Answer:
        call = self.call
        before = self.desk.open(call.report_id).sheet
        self.desk.tag(call.report_id, call.text_hash, [call.span], call.tag, call.code, call.corrections)
        case = self.desk.open_exam(call.report_id)
        followed = " ".join(map(sentence, describe_changes(before, case.sheet)))
        followed = followed or "No row has changed, so edit any that is still wrong."
        return self._report(case) | {"note": f"Tagged. {followed} u undoes it."}

    def undo(self) -> Answer:
        step = self.desk.undo(self.call.report_id, self.call.review_id)
        return self.open() | {"note": f"Undone: {visible(describe_step(step))}."}

    def _report(self, case: Case) -> Answer:
        view = self.queue.shown(view_of_case(case, editable=True))
        with self.registry.begin():
            others = review_queue.claim_report(self.registry, self.desk.by, case.report_id)
            cases = read_cases(self.registry, owner_of(view.report.patient_id, case.report_id))
        view.notices += [f"{name} has this report open too." for name in others]
        is_unstaged = view.extracted and view.extracted.stage and view.record and not view.record.stage
        if is_unstaged and any(each.tumor_id for each in cases):
            view.notices.append(WORDING["grounds"]["elsewhere"])
        state = {
            "report_id": case.report_id,
            "editable": not case.obstacle,
            "text_hash": case.standing.text_hash,
            "version": case.version,
            "corrections": [each.correction_id for each in case.tagging.stored.corrections],
            "entities": view.marks,
            "codes": {} if case.obstacle else {tag: codes_of(tag, case.tagging.language)[1] for tag in TAGS},
        }
        place = {"action": "open", "report_id": case.report_id}
        return (
            self._screen("report", place, view.open_reasons, view=view, cases=cases)
            | {"report": state}
            | self._last_step(case)
        )

    def _last_step(self, case: Case) -> Answer:
        if (step := case.last_step) is None:
            return {}
        undo = {"action": "undo", "report_id": case.report_id, "review_id": step.review_id}
        return self._undoable(undo, f"{case.report_id}: {describe_step(step)}", step.made_by, step.made_at)
