"""The search, the patient page and the worklists, and the decisions that are made on them."""

from collections.abc import Callable
from datetime import datetime

from sqlalchemy import text

from extractor.errors import RefusedError
from extractor.registry import decisions, worklists
from extractor.registry.connection import writing
from extractor.registry.outside import Owner, owner_of
from extractor.registry.patient_file import read_cases, read_patient_file
from extractor.review.calls import Answer, Answering
from extractor.review.growth import growth_lines
from extractor.review.report_calls import ReportCalls
from extractor.review.wording import WORDING, describe_decision, place_name, sentence


class PatientCalls(Answering):
    def again(self) -> Answer:
        answer: Answer = getattr(self, self.call.screen)()
        return answer

    def search(self) -> Answer:
        with self.registry.begin():
            found = worklists.search(self.registry, self.call.words)
        if len(found.patients) + len(found.reports) != 1:
            return self._screen("search", {"action": "search", "words": self.call.words}, found=found, call=self.call)
        if found.patients:
            return self._patient(Owner(found.patients[0].patient_id))
        return ReportCalls(self.desk, self.queue, self.call).show(found.reports[0].report_id)

    def patient(self) -> Answer:
        return self._patient(owner_of(self.call.patient_id, self.call.report_id))

    def suspected(self) -> Answer:
        return self._worklist("suspected", worklists.suspected_cases)

    def overdue(self) -> Answer:
        return self._worklist("overdue", worklists.overdue_follow_ups)

    def confirm(self) -> Answer:
        return self._decide_case("confirm", decisions.confirm_case)

    def rule_out(self) -> Answer:
        return self._decide_case("rule_out", decisions.rule_out_case)

    def close(self) -> Answer:
        call, seen = self.call, self.call.seen or {}
        with writing(self.registry):
            made = decisions.close_follow_up(self.registry, seen["report_id"], self.desk.by, call.reason or "", call.on)
        return self._decided(made, f"closed the follow-up of {seen['report_id']}")

    def take_back(self) -> Answer:
        with writing(self.registry):
            decisions.take_back(self.registry, self.call.decision_id, self.desk.by)
        return self.again() | {"note": "The decision is undone."}

    def _decide_case(self, kind: str, decide: Callable[..., int]) -> Answer:
        seen = self.call.seen or {}
        with writing(self.registry):
            cases = read_cases(self.registry, owner_of(seen["patient_id"], seen["report_id"]))
            case = next((each for each in cases if str(each.case_id) == seen["case_id"]), None)
            if case is None or (case.status, case.decision_id) != (seen["status"], seen["decision_id"]):
                raise RefusedError("That case has changed since you opened it. Look at it again.")
            made = decide(self.registry, case.case_id, self.desk.by, self.call.reason, self.call.on)
        whose = f"{place_name(case)} case of {case.patient_id or case.report_id}"
        return self._decided(made, WORDING["decisions"][kind].format(f"the {whose}"))

    def _decided(self, decision_id: int, described: str) -> Answer:
        undo = self._undoable(_taking_back(decision_id), described, self.desk.by, datetime.now())
        return self.again() | undo | {"note": f"{sentence(described)} u undoes it."}

    def _patient(self, owner: Owner) -> Answer:
        with self.registry.begin():
            self.registry.execute(text("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"))  # a run may be writing
            file = read_patient_file(self.registry, owner)
        plots = {
            nodule.nodule_id: growth_lines([each for each in file.lesions if each.nodule_id == nodule.nodule_id])
            for nodule in file.nodules
        }
        place = {"action": "patient"} | {name: value for name, value in owner._asdict().items() if value}
        answer = self._screen("patient", place, file=file, plots=plots)
        for last in [each for each in file.decisions if not each.undone_at][-1:]:
            answer |= self._undoable(
                _taking_back(last.decision_id), describe_decision(last), last.made_by, last.made_at
            )
        return answer

    def _worklist(self, name: str, read: Callable[..., worklists.Page]) -> Answer:
        with self.registry.begin():
            page = read(self.registry, self.call.page)
        return self._screen(name, {"action": name, "page": page.number}, page=page)


def _taking_back(decision_id: int) -> dict[str, object]:
    return {"action": "take_back", "decision_id": decision_id}
