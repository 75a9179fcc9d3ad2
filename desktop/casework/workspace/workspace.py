"""The workspace, from which both front ends start."""

import getpass
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from casework.engine.catalog import ToolCatalog
from casework.integrations.builtin import BUILT_IN
from casework.integrations.mcp.servers import ServerRegistry
from casework.records.cases import CaseEntry
from casework.records.errors import CaseworkError, NotFoundError, SecretsError
from casework.records.interfaces import Integration, Provider
from casework.records.jobs import Schedule
from casework.records.settings import SettingsOverrides
from casework.records.tools import IntegrationInfo, Readiness, ToolSpec
from casework.store.blobs import SCRATCH
from casework.store.case import Case, create_case, is_case
from casework.store.case_list import CaseList
from casework.system import workers
from casework.system.credentials import CredentialStore
from casework.system.files import resolved
from casework.system.home import Home
from casework.system.temporary import remove_abandoned
from casework.system.threads import in_thread
from casework.workflows import sample
from casework.workflows.commands import CommandRegistry
from casework.workflows.investigation import investigate_command
from casework.workflows.schedules import Scheduler
from casework.workflows.skills.library import SkillLibrary
from casework.workflows.sweep import SWEEP
from casework.workflows.triage import TRIAGE
from casework.workspace.models import ProviderRegistry
from casework.workspace.open_case import CaseServices, OpenCase, checked_title
from casework.workspace.preferences import Preferences
from casework.workspace.rule_sets import RuleSetRegistry
from casework.workspace.rules_command import rules_command
from casework.workspace.services import ServiceRegistry
from casework.workspace.summary_command import summary_command


class Workspace:
    """The settings, models, tools and cases of one `CASEWORK_HOME`."""

    def __init__(
        self,
        overrides: SettingsOverrides | None = None,
        integrations: Sequence[Integration[Case]] = BUILT_IN,
        *,
        home: Home | None = None,
        provider: Provider | None = None,
    ) -> None:
        """Set up the workspace. A given `provider` replaces the model of the settings, and the caller closes it."""
        self.home = home or Home.locate()
        self.preferences = Preferences(self.home.settings, overrides or SettingsOverrides())
        self.secrets = CredentialStore()
        self.models = ProviderRegistry(self.home, self.secrets, self.preferences)
        self.servers = ServerRegistry(self.home, self.secrets)
        self.skills = SkillLibrary(self.home, self.preferences.skills_off)
        self.services = ServiceRegistry(self.preferences, self.secrets)
        self.rule_sets = RuleSetRegistry(self.home, self.preferences)
        self._catalog = ToolCatalog(
            lambda: integrations, self.services.integrations, self.skills.integrations, self.servers.integrations
        )
        self._schedules = Scheduler(self.home)

        def chosen() -> Provider:
            return provider or self.models.provider(self.preferences.profile())

        self.commands = CommandRegistry(chosen, self.skills, self.servers.prompts)
        self.commands.add(
            TRIAGE, SWEEP, rules_command(self.rule_sets), investigate_command(chosen, self.rule_sets.infos)
        )
        self.commands.add(summary_command(self, chosen))
        self.commands.add(*self._schedules.commands(self.commands.prepare))
        self.library = CaseList(self.home)
        self._open: dict[Path, OpenCase] = {}
        remove_abandoned(self.home)

    @property
    def analyst(self) -> str:
        """Return the name of this computer's user, as approvals record it."""
        with suppress(KeyError, OSError, ImportError):
            return getpass.getuser()
        return "analyst"

    def tools(self) -> tuple[ToolSpec, ...]:
        return self._catalog.specs()

    def integrations(self) -> list[IntegrationInfo]:
        return [
            IntegrationInfo(
                each.name,
                each.title,
                each.server,
                each.state,
                each.problem,
                tuple((tool.spec, tool.spec.tokens) for tool in each.tools if tool.spec.listed),
            )
            for each in self._catalog.integrations
        ]

    def due_schedules(self) -> list[tuple[OpenCase, Schedule]]:
        """Return the due schedules of all cases. A case that cannot be opened is skipped, and `cases` says why."""
        due = []
        for folder in self._schedules.folders():
            with suppress(CaseworkError):
                case = self.open(folder)
                due += [(case, schedule) for schedule in self._schedules.due(case.store)]
        return due

    def cases(self) -> list[CaseEntry]:
        return self.library.entries()

    def last_used(self, entries: Sequence[CaseEntry]) -> CaseEntry:
        """Return the case that was written to last. Every turn and attachment touches its scratch folder."""

        def touched(entry: CaseEntry) -> float:
            with suppress(OSError):
                return (entry.folder / SCRATCH).stat().st_mtime
            return 0

        return max(entries, key=touched)

    def open(self, folder: Path) -> OpenCase:
        folder = resolved(folder)
        if folder not in self._open:
            services = CaseServices(
                self.home,
                self.preferences,
                self.commands,
                self._schedules,
                self._catalog,
                self.secrets,
                self._credentials,
            )
            self._open[folder] = OpenCase(Case(folder, self.home.heads), services)
            with suppress(OSError):
                self.library.remember(folder)
        return self._open[folder]

    def open_named(self, text: str, *, create: bool = False) -> OpenCase:
        """Open CASE as the command line gives it: a folder, or a name under `cases/`."""
        folder = self.library.locate(text)
        if not is_case(folder):
            if not create:
                raise NotFoundError(f"There is no case {text}.")
            create_case(folder, checked_title(Path(text).name or folder.name))
        return self.open(folder)

    async def create_case(self, title: str) -> OpenCase:
        title = checked_title(title)
        folder = self.library.unused_folder(title)
        await in_thread(create_case, folder, title)
        return self.open(folder)

    async def sample_case(self) -> OpenCase:
        """Open the sample case, whatever its title is now. Make a new one if there is none, or it is archived."""
        usable = (entry.folder for entry in self.cases() if not (entry.archived or entry.problem))
        if existing := next((folder for folder in usable if (folder / sample.MARKER).exists()), None):
            case = self.open(existing)
        else:
            case = await self.create_case(sample.TITLE)
            # Without its marker the case still works. The next request only makes another.
            with suppress(OSError):
                (case.folder / sample.MARKER).touch(mode=0o600)
        # An earlier request may have been stopped half-way.
        attached = {source.name for source in case.sources()}
        with tempfile.TemporaryDirectory(prefix="casework-sample-") as folder:
            for name, content in (await in_thread(sample.files)).items():
                if name not in attached:
                    await in_thread((path := Path(folder, name)).write_bytes, content)
                    await case.attach(path, lambda _: None)
        return case

    async def delete_case(self, case: OpenCase) -> None:
        case.store.database.require_writable()
        await case.shutdown()
        self.library.require_idle(case.store)
        self._schedules.forget(case.store)
        del self._open[case.folder]
        await in_thread(self.library.delete, case.store)

    async def release_unused_models(self) -> None:
        """Free the memory of an embedded model that is no longer the chosen one."""
        if not any(case.busy for case in self._open.values()):
            await self.models.close(keep=self.preferences.profile())

    def stop_turns(self) -> int:
        return sum(case.stop_turns() for case in self._open.values())

    async def shutdown(self) -> None:
        """Stop every turn, and wait until each has written its stop reason."""
        self.stop_turns()
        for case in list(self._open.values()):
            await case.shutdown()

    async def close(self) -> None:
        """End every turn and child process, and close every case."""
        await self.shutdown()
        await self.servers.close()
        await self.models.close()
        workers.end_idle_workers()
        while self._open:
            self._open.popitem()[1].store.close()

    def _credentials(self) -> list[str]:
        """Return every credential that Casework can read, for masking. Blocking: call it from a thread."""
        values = [*self.models.stored_keys(), *self.servers.secrets()]
        for integration in self._catalog.integrations:
            if integration.credential and not integration.server and integration.state is Readiness.READY:
                with suppress(SecretsError):
                    values.append(self.secrets.get(integration.credential) or "")
        return [value for value in values if value]
