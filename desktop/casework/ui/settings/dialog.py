"""The settings dialog."""

from PySide6.QtWidgets import QDialog, QTabWidget, QWidget

from casework.ui.session import WindowSession
from casework.ui.settings.analyst import AnalystPage
from casework.ui.settings.models import ModelsPage
from casework.ui.settings.rules import RulesPage
from casework.ui.settings.servers import ServersPage
from casework.ui.settings.services import ServicesPage
from casework.ui.settings.skills import SkillsPage
from casework.ui.widgets.controls import column


class SettingsDialog(QDialog):
    """Shows a tab for each page of settings. `page` is the title of the tab to open first."""

    def __init__(self, parent: QWidget, session: WindowSession, page: str = "") -> None:
        # A broken settings file raises here, before there is any widget to clean up.
        session.workspace.preferences.read()
        super().__init__(parent)
        self.setWindowTitle("Settings")
        self.resize(800, 620)
        self.models, self.servers, self.skills = ModelsPage(session), ServersPage(session), SkillsPage(session)
        self.services, self.rules, self.standing = ServicesPage(session), RulesPage(session), AnalystPage(session)
        pages = {
            "Models": self.models,
            "Lookups and SIEM": self.services,
            "Servers": self.servers,
            "Skills": self.skills,
            "Rules": self.rules,
        }
        self.tabs = QTabWidget()
        for title, each in (pages | {"Preferences": self.standing}).items():
            self.tabs.addTab(each, title)
        self.tabs.setCurrentWidget(pages.get(page, self.models))
        self.setLayout(column(self.tabs))
        for each in (self.models, self.services, self.servers):
            self.finished.connect(each.abandon)
