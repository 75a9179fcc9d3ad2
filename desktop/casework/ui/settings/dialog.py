"""The settings dialog."""

from PySide6.QtWidgets import QDialog, QTabWidget, QWidget

from casework.ui.session import WindowSession
from casework.ui.settings.analyst import AnalystPage
from casework.ui.settings.models import ModelsPage
from casework.ui.settings.rules import RulesPage
from casework.ui.settings.servers import ServersPage
from casework.ui.settings.services import ServicesPage
from casework.ui.settings.skills import SkillsPage
from casework.ui.settings.tabs import SettingsTab
from casework.ui.widgets.controls import column


class SettingsDialog(QDialog):
    """Shows a tab for each page of settings. `tab` is the one to open first."""

    def __init__(self, parent: QWidget, session: WindowSession, tab: SettingsTab = SettingsTab.MODELS) -> None:
        # A broken settings file raises here, before there is any widget to clean up.
        session.workspace.preferences.read()
        super().__init__(parent)
        self.setWindowTitle("Settings")
        self.resize(800, 620)
        self.models, self.servers, self.skills = ModelsPage(session), ServersPage(session), SkillsPage(session)
        self.services, self.rules, self.analyst = ServicesPage(session), RulesPage(session), AnalystPage(session)
        pages = {
            SettingsTab.MODELS: self.models,
            SettingsTab.SERVICES: self.services,
            SettingsTab.SERVERS: self.servers,
            SettingsTab.SKILLS: self.skills,
            SettingsTab.RULES: self.rules,
            SettingsTab.PREFERENCES: self.analyst,
        }
        self.tabs = QTabWidget()
        for name, page in pages.items():
            self.tabs.addTab(page, name.value)
        self.tabs.setCurrentWidget(pages[tab])
        self.setLayout(column(self.tabs))
        for each in (self.models, self.services, self.servers):
            self.finished.connect(each.cancel_tasks)
