"""Small conversions that an analyst would otherwise do on a web site, done on this computer."""

from casework.integrations.decode import extracting, layers, networks, timestamps, windows
from casework.records.ports import Integration
from casework.store.case import Case

INTEGRATION = Integration[Case](
    name="decode",
    title="Decoding",
    system="this computer",
    tools=(extracting.extract, layers.decode_text, timestamps.convert, networks.classify_addresses, windows.explain),
)
