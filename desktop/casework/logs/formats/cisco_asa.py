"""Complete the fields of Cisco ASA and FTD messages: which end began a connection, and FTD's `Name: value` lists."""

import re
from collections.abc import Callable

from casework.logs.fields import Fields
from casework.logs.parser import LogFile

_CONNECTION = re.compile(
    r"""(?:Built\ (?P<direction>inbound|outbound)|Teardown)\ (?P<protocol>\w++)(?:\ state-bypass)?
    \ connection\ (?P<connection_id>\d++)
    \ (?:for|from)\ ([^\s:]++):([^\s/]++)/(\d++)(?:\ ?\([^)]*+\))*+
    \ to\ ([^\s:]++):([^\s/]++)/(\d++)(?:\ ?\([^)]*+\))*+
    (?:\ duration\ (?P<duration>[\d:]++)\ bytes\ (?P<bytes>\d++)(?:\ (?P<reason>[^(]*[^(\ ]))?)?""",
    re.VERBOSE,
)
_END_NAMES = ("src_interface", "src_ip", "src_port", "dst_interface", "dst_ip", "dst_port")
_FTD_CONNECTION = ("ConnectionID", "SrcIP", "SrcPort", "DstIP", "DstPort")
_LISTED = re.compile(r"(?:^|, )([A-Z][\w ]{1,40}+): ")
# Current systems take a client's port from here up.
_FIRST_CLIENT_PORT = 32768
_MOST_OPEN = 200_000


def preparer(_: LogFile) -> Callable[[Fields], Fields]:
    """Return the function that adds a connection's ends, with its client as `src_ip`, or an FTD event's fields."""
    # A teardown does not say which end began the connection, so the answer is kept from when it was built.
    open_connections: dict[tuple[object, ...], bool] = {}

    def prepare(fields: Fields) -> Fields:
        message = fields["message"]
        if len(open_connections) > _MOST_OPEN:
            open_connections.clear()
        if fields["message_id"].startswith("4300"):
            _, *parts = _LISTED.split(message)
            for name, value in zip(parts[::2], parts[1::2], strict=True):
                # An intrusion event's Message is its signature, and names are compared without case.
                fields.setdefault("signature" if name == "Message" else name, value)
            connection = tuple(map(fields.get, _FTD_CONNECTION))
            if fields["message_id"] == "430002":
                open_connections[connection] = True
            elif fields["message_id"] == "430003":
                fields["start_logged"] = open_connections.pop(connection, False)
        elif found := _CONNECTION.match(message):
            first, second = found.group(4, 5, 6), found.group(7, 8, 9)
            connection = (found["connection_id"], *first)
            if direction := found["direction"]:
                forward = open_connections[connection] = direction == "inbound" or _is_client(first, second)
            else:
                forward = open_connections.pop(connection, int(first[2]) > int(second[2]))
            fields |= zip(_END_NAMES, first + second if forward else second + first, strict=True)
            fields |= {name: value for name, value in found.groupdict().items() if value}
        return fields

    return prepare


def _is_client(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """Return whether an outbound connection clearly names its client first. Each end is an interface, address and port.

    An ASA names the less trusted side first, which is the server. Programs that imitate its log name the client first.
    """
    if "outside" in first[0].lower():
        return False
    return "outside" in second[0].lower() or int(first[2]) >= _FIRST_CLIENT_PORT > int(second[2])
