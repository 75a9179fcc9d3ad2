"""Logs as tables that can be described and queried."""

from casework.integrations.logs.tools import describe, query
from casework.records.ports import Integration
from casework.store.case import Case

INTEGRATION = Integration[Case](name="logs", title="Logs", system="local files", tools=(query, describe))
