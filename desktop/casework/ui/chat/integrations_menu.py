"""The Integrations menu. It shows which tools are on in this conversation, their state and their token cost."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QMenu, QWidget

from casework.records.formatting import counted, shortened, visible
from casework.records.tools import IntegrationInfo, Readiness
from casework.ui.session import WindowSession
from casework.ui.settings.tabs import SettingsTab
from casework.ui.widgets.controls import add_action, as_tooltip, escape_mnemonics, menu_button, refill_on_show, row

_AFTER_PAINTING_MS = 20


class IntegrationsMenu(QWidget):
    """A button whose menu switches integrations and single tools on or off for the conversation."""

    def __init__(self, session: WindowSession, open_settings: Callable[[SettingsTab], object]) -> None:
        super().__init__()
        self._session, self._open_settings = session, open_settings
        self._button = menu_button("Integrations", self._fill)
        self.setLayout(row(self._button))
        self._follows = False

    def paintEvent(self, _: QPaintEvent) -> None:
        # Counting reads every skill and builds every tool's schema, which need not delay the window.
        if not self._follows:
            self._follows = True
            self._session.changed.connect(self._update)
            QTimer.singleShot(_AFTER_PAINTING_MS, self, self._update)

    def _off(self) -> set[str]:
        case, conversation = self._session.case, self._session.conversation
        switches = case.conversation(conversation).switches if case and conversation else {}
        return {name for name, switch in switches.items() if not switch.on}

    def _known(self) -> list[IntegrationInfo]:
        """Return the integrations to list. A lookup that is not set up appears only in the settings."""
        everything = self._session.workspace.integrations()
        return [each for each in everything if each.server or each.state is not Readiness.NEEDS_SETUP]

    def _update(self) -> None:
        known, off = self._known(), self._off()
        usable = sum(each.name not in off and each.state is Readiness.READY for each in known)
        self._button.setText(f"Integrations {usable} of {len(known)}")

    def _fill(self, menu: QMenu) -> None:
        menu.setToolTipsVisible(True)
        known, off = self._known(), self._off()
        for servers in (False, True):
            for each in (each for each in known if each.server is servers):
                costs = [cost for spec, cost in each.tools if spec.name not in off]
                tools = (f"{len(costs)} of " if len(costs) < len(each.tools) else "") + counted(len(each.tools), "tool")
                state = (
                    f"{tools}, about {counted(sum(costs), 'token')}" if each.state is Readiness.READY else each.state
                )
                self._offer(menu, each.name, f"{visible(shortened(each.title, 40))}\t{state}", each.problem, off)
            menu.addSeparator()
        single = menu.addMenu("Single tools")
        for each in known:
            if each.tools:
                refill_on_show(
                    single.addMenu(escape_mnemonics(shortened(each.title, 40))), partial(self._fill_tools, each)
                )
        waiting = len(self._session.workspace.integrations()) - len(known)
        services = "Lookups and SIEM…" + (f"\t{waiting} not set up" if waiting else "")
        add_action(menu, services, partial(self._open_settings, SettingsTab.SERVICES))
        add_action(menu, "Servers and skills…", partial(self._open_settings, SettingsTab.SERVERS))

    def _fill_tools(self, integration: IntegrationInfo, menu: QMenu) -> None:
        menu.setToolTipsVisible(True)
        off = self._off()
        for spec, cost in integration.tools:
            hints = f"\nThe server describes it as {', '.join(spec.hints)}." if spec.hints else ""
            text = f"{visible(shortened(spec.title, 48))}\t{counted(cost, 'token')}"
            self._offer(menu, spec.name, text, f"{spec.name}\n{spec.description}{hints}", off)

    def _offer(self, menu: QMenu, name: str, text: str, tip: str, off: set[str]) -> None:
        async def toggle() -> None:
            case, conversation = await self._session.require_conversation()
            await case.switch(conversation, {name: name in off})
            self._session.catch_up()

        action = add_action(menu, text, lambda: self._session.tasks.start(toggle()), checked=name not in off)
        action.setToolTip(as_tooltip(tip or text.partition("\t")[0]))
