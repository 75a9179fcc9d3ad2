"""The Report view: the analyst's choices on the left, and the pages as they will print on the right."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabBar, QWidget

from casework.records.formatting import counted
from casework.records.memory import FindingState
from casework.records.report import WORKING_NOTES, FindingChoice, ReportSection
from casework.ui.export import export_case
from casework.ui.report.choices import ROW_HEIGHT, ChoiceList, ReportChoice
from casework.ui.report.cover import CoverPage
from casework.ui.report.state import ReportState
from casework.ui.report.writing import ReportTextEditor, SummaryEditor
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import STRETCH, ElidedLabel, Label, as_tooltip, button, column, frame, restyle, row
from casework.ui.widgets.page_view import PageView

_HINTS = {
    ReportSection.TIMELINE: "Star events to put them here.",
    **dict.fromkeys(WORKING_NOTES, "This can hold remarks that were not written for a client."),
}
# The section whose page is shown beside each tab.
_TABS = {
    "Contents": None,
    "Summary": ReportSection.SUMMARY,
    "Advice": ReportSection.RECOMMENDATIONS,
    "Cover": None,
}


class ReportView(QWidget):
    """Lets the analyst arrange and write the report, and save it."""

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session, self.state = session, ReportState(session)
        self.pages = PageView(session.tasks)
        self._title, self._about = Label("Report", "title"), ElidedLabel(tone="muted")
        self._widen = button("Pages only", self._toggle_side)
        saving = (
            button("Save for Word…", partial(self._export, "docx")),
            button("Save as PDF…", partial(self._export, "pdf"), "primary"),
        )
        heading = column(
            row(self._title, STRETCH, self._widen, *saving), self._about, spacing=2, margins=(20, 12, 20, 10)
        )
        self._side = self._build_side()
        panes = QSplitter(handleWidth=1, childrenCollapsible=False)
        for pane in (self._side, self._build_pages()):
            panes.addWidget(pane)
        panes.setStretchFactor(1, 1)
        panes.setSizes([320, 470])
        layout = column(frame(heading, "bar"), spacing=0)
        layout.addWidget(panes, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.sections)
        self.state.changed.connect(self._update)
        self.pages.moved.connect(self._show_place)
        self._update()

    def showEvent(self, _: QShowEvent) -> None:
        self.state.follow(shown=True)

    def hideEvent(self, _: QHideEvent) -> None:
        self.state.follow(shown=False)

    async def finish_saving(self) -> None:
        """Save whatever has just been typed, and wait until it is in the case."""
        for part in (self.summary, self.advice, self.cover):
            part.save()
        await self.state.until_saved()

    def _build_side(self) -> QWidget:
        state = self.state
        self.sections, self.findings = ChoiceList("Sections"), ChoiceList("Findings")
        for signal in (self.sections.ticked, self.sections.reordered):
            signal.connect(self._save_sections)
        self.findings.ticked.connect(self._save_findings)
        self.findings.reordered.connect(lambda: self._change(finding_order=self.findings.order))
        self.sections.currentRowChanged.connect(lambda _: self._turn_to(self.sections.selected))
        self._by_severity = button("By severity", partial(self._change, finding_order=()), "link")
        self._no_findings = Label("Triage, or confirm what you find, to get findings.", "note", "muted", wrap=True)
        contents = column(self.sections.heading(), spacing=4)
        self.sections.setMaximumHeight(len(ReportSection) * ROW_HEIGHT + 10)
        contents.addWidget(self.sections, 100)
        contents.addLayout(column(self.findings.heading(self._by_severity), self._no_findings, margins=(0, 6, 0, 0)))
        contents.addWidget(self.findings, 1)
        self.summary, self.cover = SummaryEditor(state), CoverPage(state)
        self.advice = ReportTextEditor(
            state,
            "Recommendations",
            lambda: (state.plan.recommendations, state.outline.recommendations),
            lambda report, text: report.change(recommendations=text),
        )
        self.tabs, stack = QTabBar(expanding=False, usesScrollButtons=False), QStackedWidget()
        self.tabs.setAccessibleName("Parts of the report")
        restyle(self.tabs, role="small")
        for title, page in zip(_TABS, (frame(contents), self.summary, self.advice, self.cover), strict=True):
            self.tabs.addTab(title)
            stack.addWidget(page)
        self.tabs.currentChanged.connect(stack.setCurrentIndex)
        self.tabs.currentChanged.connect(lambda index: self._turn_to(_TABS[self.tabs.tabText(index)]))
        layout = column(self.tabs, margins=(20, 4, 12, 12))
        layout.addWidget(stack, 1)
        return frame(layout)

    def _build_pages(self) -> QWidget:
        self._message = Label(tone="muted", wrap=True)
        self._message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._message.setMargin(30)
        self._shown = QStackedWidget()
        for page in (self._message, self.pages):
            self._shown.addWidget(page)
        self._place = ElidedLabel("", "note", "muted")
        zooms = [button(sign, partial(self.pages.zoom, step), "arrow") for sign, step in (("−", -1), ("+", 1))]
        for each, name in zip(zooms, ("Smaller pages", "Larger pages"), strict=True):
            each.setAccessibleName(name)
            each.setToolTip(as_tooltip(name))
        layout = column(spacing=0)
        layout.addWidget(self._shown, 1)
        layout.addWidget(frame(row(self._place, STRETCH, *zooms, margins=(14, 3, 10, 3)), "footer"))
        return frame(layout)

    def _update(self) -> None:
        state, outline, plan = self.state, self.state.outline, self.state.plan
        if not state.is_saving:
            self.sections.present([self._section_choice(each) for each in plan.section_order])
            # The pages come later than the plan, so the plan's order counts.
            places = {each: place for place, each in enumerate(plan.finding_order)}
            findings = sorted(outline.findings, key=lambda each: places.get(each.id, len(places)))
            self.findings.present([_finding_choice(each, each.id not in plan.findings_off) for each in findings])
        self._by_severity.setVisible(bool(plan.finding_order))
        self._no_findings.setVisible(bool(state.preview and not outline.findings))
        if (pages := state.preview.pages if state.preview else None) is not self.pages.pages:
            self.pages.present(pages)
        problem = f"The report cannot be made. {state.error}"
        self._message.set_text(
            *((problem, "bad") if state.error else ("Reading the records that the report quotes…", "muted"))
        )
        self._shown.setCurrentWidget(self.pages if pages else self._message)
        self._about.set_text(*self._status())
        self._show_place()

    def _status(self) -> tuple[str, str]:
        if not (preview := self.state.preview):
            return "", "muted"
        if not preview.verification.ok:
            return "The record failed verification. Every page says so.", "bad"
        notes = [each.heading.lower() for each in self.state.plan.sections if each in WORKING_NOTES]
        private = f" It includes your working notes: {', '.join(notes)}." if notes else ""
        if self.state.is_stale:
            return f"Marked as a draft until you check your summary, since the case has changed.{private}", "warn"
        if count := preview.outline.unconfirmed:
            waiting = counted(count, "finding or incident is", "findings or incidents are")
            return f"Marked as a draft, since {waiting} not confirmed.{private}", "warn"
        return (
            (private.strip(), "warn")
            if private
            else ("It has no drafts. The chat and the calls are left out.", "muted")
        )

    def _show_place(self) -> None:
        place = f"Page {self.pages.current + 1} of {self.pages.pages.count}" if self.pages.pages else ""
        self._place.set_text(place + (" · Updating…" if place and not self.state.is_current else ""))

    def _section_choice(self, section: ReportSection) -> ReportChoice:
        is_empty = section in self.state.outline.empty
        text = section.heading + (" (empty)" if is_empty else "")
        return ReportChoice(section, text, section in self.state.plan.sections, _HINTS.get(section, ""))

    def _turn_to(self, section: str | None) -> None:
        headings = self.pages.pages.headings if self.pages.pages else {}
        if section and (page := headings.get(ReportSection(section).heading)) is not None:
            self.pages.go_to(page)

    def _toggle_side(self) -> None:
        self._side.setVisible(self._side.isHidden())
        self._widen.setText("Edit" if self._side.isHidden() else "Pages only")
        self.setFocusProxy(self.pages if self._side.isHidden() else self.sections)

    def _change(self, **values: object) -> None:
        self.state.save(lambda report: report.change(**values))

    def _save_sections(self) -> None:
        order, off = (tuple(map(ReportSection, each)) for each in (self.sections.order, self.sections.off))
        self._change(section_order=order, sections_off=off)

    def _save_findings(self) -> None:
        # A finding that is not listed now, such as a rejected one, stays off if it returns.
        unlisted = (each for each in self.state.plan.findings_off if each not in self.findings.order)
        self._change(findings_off=(*unlisted, *self.findings.off))

    def _export(self, name: str) -> None:
        async def export() -> None:
            await self.finish_saving()
            await export_case(self.window(), self._session, name)

        self._session.tasks.start(export())


def _finding_choice(finding: FindingChoice, is_on: bool) -> ReportChoice:
    labels = [finding.id, (finding.severity or "").capitalize(), "Draft" * (finding.state is FindingState.DRAFT)]
    return ReportChoice(finding.id, " · ".join(filter(None, [*labels, finding.headline])), is_on, finding.headline)
