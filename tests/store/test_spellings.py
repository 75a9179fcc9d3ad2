"""Masking and redaction find a secret in the same encodings, and a redaction names what it cannot reach."""

import base64
import bz2
import gzip
import html
import io
import json
import lzma
import quopri
import tarfile
import zipfile
from email.message import EmailMessage
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casework.engine import credential_mask
from casework.store import redaction, redaction_mask, remaining_secrets, sources
from casework.store.case import Case, create_case
from casework.store.verification import verify_case

KEY = "Zq7/k?>~~~W+3 &Xv9Jm2Tb6Ry4Hn8Lc5"
# Base64 in mail wraps after 57 bytes, which is in the middle of the key.
LOG = f"{'start of the log ' * 2}token={KEY} end\n".encode()


def b64(text, charset="utf-8"):
    return base64.b64encode(text.encode(charset)).decode()


WRITERS = {
    **{f"basic {user}": lambda key, user=user: b64(f"{user}:{key}") for user in ("a", "ab", "abc")},
    "url-safe": lambda key: base64.urlsafe_b64encode(f'{{"k":"{key}"}}'.encode()).decode(),
    "powershell": lambda key: b64(f"$k = '{key}'", "utf-16-le"),
    "base64 of utf-16-be": lambda key: b64(f"k={key};", "utf-16-be"),
    "base64 in php json": lambda key: b64(f"ab:{key}").replace("/", "\\/").replace("+", "\\u002B"),
    "base64 in a url": lambda key: quote(b64(key), safe=""),
    "php json": lambda key: json.dumps(key).replace("/", "\\/"),
    "php json twice": lambda key: json.dumps(json.dumps(key).replace("/", "\\/")).replace("/", "\\/"),
    "go json": lambda key: json.dumps(key).replace(">", "\\u003e").replace("&", "\\u0026"),
    "all unicode escapes": lambda key: "".join(f"\\u{ord(c):04x}" for c in key),
    "path": quote,
    "form": quote_plus,
    "url in a url": lambda key: quote(quote(key, safe="")),
    "all percent": lambda key: "".join(f"%{byte:02x}" for byte in key.encode()),
    "html": html.escape,
    "hex": lambda key: key.encode().hex(),
    "hex of utf-16": lambda key: key.encode("utf-16-le").hex().upper(),
}


def survives(written, masked):
    """Whether any 14 characters from the middle of what was written are still there."""
    middle = written[12:-4]
    return any(middle[at : at + 14] in masked for at in range(len(middle) - 13))


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("charset", ["utf-8", "utf-16-le", "utf-16-be"])
def test_masking_and_redaction_both_find_each_encoding(writer, charset):
    written = WRITERS[writer](KEY)
    data = f"before {written} after".encode(charset)

    previewed = credential_mask.CredentialMask([KEY]).over(data.decode())
    redacted = redaction_mask.RedactionMask(KEY).over_bytes(data)

    assert len(previewed) == len(redacted) == len(data)
    for text in (previewed.replace("\0", ""), redacted.decode(charset)):
        assert text.startswith("before ") and text.endswith(" after") and not survives(written, text)


@settings(max_examples=10, deadline=None)
@given(
    st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=8), st.binary(max_size=5), st.binary(max_size=5)
)
def test_no_secret_can_be_decoded_from_redacted_base64(secret, before, after):
    secret = f"k{secret}"
    written = base64.b64encode(before + secret.encode() + after)

    decoded = base64.b64decode(redaction_mask.RedactionMask(secret).over_bytes(written), validate=True)

    assert decoded.startswith(before) and decoded.endswith(after) and secret.encode() not in decoded
    assert "[credential]" in credential_mask.CredentialMask([f"{secret}key"]).over(b64(f"{secret}key"))


@pytest.mark.parametrize("cut", [12, 25])
def test_a_credential_is_masked_on_both_lines_of_wrapped_base64(cut):
    written, mask = b64(KEY), credential_mask.CredentialMask([KEY])

    first, second = mask.over(f"QUJD{written[:cut]}"), mask.over(f"{written[cut:]}QUJD")

    assert first.startswith("QUJD[credential]") and second.startswith("[credential]")


def test_an_ordinary_number_is_not_taken_for_a_piece_of_a_credential_in_hex():
    mask = credential_mask.CredentialMask(["sk-0123456789"])

    assert [mask.over(line, excerpt=True) for line in ("port 7300", "3031")] == ["port 7300", "3031"]


def zipped(content, name="a.log", method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", method) as archive:
        archive.writestr(name, content)
    return stream.getvalue()


def tarred(content):
    entry = tarfile.TarInfo("a")
    entry.size = len(content)
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w") as archive:
        archive.addfile(entry, io.BytesIO(content))
    return stream.getvalue()


def mailed(content):
    message = EmailMessage()
    message.set_content("See the file.")
    message.add_attachment(content, maintype="application", subtype="octet-stream", filename="a")
    return message.as_bytes()


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zip": zipped,
    "stored zip": lambda data: zipped(data, method=zipfile.ZIP_STORED),
    "tgz": lambda data: gzip.compress(tarred(data)),
    "gz in tar": lambda data: tarred(gzip.compress(data)),
    "zip in gz": lambda data: gzip.compress(zipped(data)),
    "xlsx": lambda data: zipped(f"<t>{html.escape(data.decode())}</t>".replace("Jm2", "</t><t>Jm2"), "xl/a.xml"),
    "wrapped base64": mailed,
    "zip in mail": lambda data: mailed(zipped(data)),
    "quoted-printable": lambda data: quopri.encodestring(b"x" * 20 + data),
    "gz in base64": lambda data: b'{"data": "' + base64.b64encode(gzip.compress(data)) + b'"}',
    "base64 twice": lambda data: base64.b64encode(base64.b64encode(data)),
}


def redact_with(work, content, preserve_limit=10**6):
    """Redact a case whose S1 is a plain log with the secret, and whose S2 has this content."""
    create_case(work / "case", "Packed")
    case = Case(work / "case", work / "heads")
    for name, data, limit in (("plain.log", LOG, 10**6), ("other", content, preserve_limit)):
        (work / name).write_bytes(data)
        sources.attach(case, work / name, limit)
    result = redaction.redact(case.folder, work / "heads", KEY, "Leaked", "tester")
    kept = sources.location(case, case.sources.get("S2")).read_bytes()
    case.close()
    assert (kept, verify_case(case.folder, work / "heads").problems) == (content, ())
    return result


@pytest.mark.parametrize("packer", PACKERS)
def test_a_source_that_still_holds_the_secret_is_named_and_not_damaged(work, packer):
    result = redact_with(work, PACKERS[packer](LOG))

    assert (result.still_held, result.unchecked, result.complete) == (("S2 other",), (), False)
    assert "from S1. It is still in: S2 other." in result.notice.text


@pytest.mark.parametrize("packer", PACKERS)
def test_a_packed_source_without_the_secret_is_not_named(packer):
    search = remaining_secrets.RemainingSecretSearch(redaction_mask.RedactionMask(KEY), 1000)

    search.run(io.BytesIO(PACKERS[packer](LOG.replace(b"Xv9", b"---"))))

    assert (search.found, search.unchecked_because) == (False, "")


@pytest.mark.parametrize(
    "content",
    [b"%PDF-1.7\n", b"7z\xbc\xaf\x27\x1c\0\4", gzip.compress(LOG)[:30], mailed(b"\x89PNG\r\n\x1a\n\0\0\0\1")],
    ids=["pdf", "7z", "cut gz", "picture in mail"],
)
def test_a_source_that_cannot_be_searched_is_named(work, content):
    result = redact_with(work, content)

    assert (result.still_held, result.unchecked[0].startswith("S2 other ("), result.complete) == ((), True, False)


def test_an_archive_that_unpacks_past_the_limit_is_named_as_unchecked(work, monkeypatch):
    monkeypatch.setattr(remaining_secrets, "_ALWAYS_UNPACKED", 0)

    assert "more than the limit" in redact_with(work, bz2.compress(bytes(10**6))).unchecked[0]


def test_a_linked_source_is_named_and_left_alone(work):
    assert redact_with(work, LOG, preserve_limit=0).still_held == (f"S2 other, linked to {work / 'other'}",)
