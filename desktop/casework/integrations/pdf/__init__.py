"""PDFs, read and never rendered."""

from casework.integrations.pdf import reading
from casework.records.ports import Integration
from casework.store.case import Case

INTEGRATION = Integration[Case](name="pdf", title="PDF", system="local files", tools=(reading.read,))
