"""Saved mail, taken apart offline."""

from casework.integrations.mail import reading
from casework.records.ports import Integration
from casework.store.case import Case

INTEGRATION = Integration[Case](name="mail", title="Mail", system="local files", tools=(reading.read,))
