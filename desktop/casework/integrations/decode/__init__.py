"""Tools for small conversions, done on this computer so that the analyst need not use a web site."""

from casework.integrations.decode import convert, encoded_text, indicators
from casework.records.interfaces import Integration
from casework.store.case import Case

INTEGRATION = Integration[Case](
    name="decode",
    title="Decoding",
    system="this computer",
    tools=(
        indicators.extract,
        encoded_text.decode_text,
        convert.convert_timestamp,
        convert.classify_addresses,
        convert.explain_windows_code,
    ),
)
