"""Mail, Outlook files and PDFs made for tests."""

import io
import json
import struct
import zipfile
from email.message import EmailMessage

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject, TextStringObject

_END, _FREE = 0xFFFFFFFE, 0xFFFFFFFF


async def read(desk, work, data, tool="mail__read", **arguments):
    """The call, and its output if it has any. The file's name says nothing of its format."""
    (work / "saved").write_bytes(data)
    call = await desk.call(tool, path="saved", **arguments)
    return call, json.loads(desk.output(call)) if call.size else None


def kinds(report, weight):
    return {signal["kind"] for signal in report["signals"] if signal["weight"] == weight}


def mail(headers="", text="Hello", html=None, files=(), sender="Accounts <accounts@bank.example>"):
    """`files` holds a name, the content and perhaps a declared type for each."""
    message = EmailMessage()
    message.set_content(text)
    if html:
        message.add_alternative(html, subtype="html")
    for name, data, *declared in files:
        main, sub = (declared[0] if declared else "application/octet-stream").split("/")
        message.add_attachment(data, main, sub, filename=name, cte="base64")
    usual = f"From: {sender}\nTo: staff@firm.example\nSubject: Invoice\nDate: Mon, 9 Mar 2026 08:20:00 +0200\n"
    return f"{headers}\n{usual}".lstrip().encode() + message.as_bytes()


def archive(*names):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as made:
        for name in names:
            made.writestr(name, "x")
    return stream.getvalue()


def document(relationships):
    """A Word file with this text as its list of relationships."""
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as made:
        made.writestr("[Content_Types].xml", "<Types/>")
        made.writestr("word/_rels/document.xml.rels", relationships)
    return stream.getvalue()


def pdf_object(**entries):
    def value(each):
        return (NameObject if each.startswith("/") else TextStringObject)(each) if isinstance(each, str) else each

    return DictionaryObject({NameObject(f"/{key}"): value(each) for key, each in entries.items()})


def words(text):
    return f"BT /F1 12 Tf 20 100 Td ({text}) Tj ET"


def pdf(*contents, change=None):
    """A page for each content stream. `change` is given the writer."""
    writer = PdfWriter()
    for content in contents:
        page, stream = writer.add_blank_page(300, 200), DecodedStreamObject()
        font = pdf_object(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
        page[NameObject("/Resources")] = pdf_object(Font=pdf_object(F1=font))
        stream.set_data(content.encode())
        page.replace_contents(stream.flate_encode())
    if change:
        change(writer)
    writer.write(saved := io.BytesIO())
    return saved.getvalue()


def properties(values, header=8):
    """An Outlook storage with these properties: text, bytes or numbers, by id."""
    table, storage = bytes(header), {}
    for number, value in values.items():
        kind = {str: 0x1F, bytes: 0x102, int: 3}[type(value)]
        table += struct.pack("<HHIQ", kind, number, 0, value if kind == 3 else 0)
        if kind != 3:
            storage[f"__substg1.0_{number:04X}{kind:04X}"] = value.encode("utf-16-le") if kind == 0x1F else value
    return storage | {"__properties_version1.0": table}


def compound_file(tree):
    """Dictionaries become storages. Every stream must be under 4,096 bytes, and the whole under 64 kB."""
    entries, small, small_chain = [], bytearray(), []

    def chained(chain, count):
        start = len(chain)
        chain += [*range(start + 1, start + count), _END]
        return start

    def add(name, node):
        entries.append(entry := {"name": name, "kind": 1, "next": _FREE, "child": _FREE, "start": _END, "size": 0})
        place = len(entries) - 1
        if isinstance(node, dict):
            for child in [add(*item) for item in node.items()]:
                entries[child]["next"], entry["child"] = entry["child"], child
        else:
            entry |= {"kind": 2, "size": len(node), "start": chained(small_chain, -(-len(node) // 64))}
            small.extend(node + bytes(-len(node) % 64))
        return place

    def table(numbers):
        return struct.pack(f"<{len(numbers)}I", *numbers) + b"\xff" * (-4 * len(numbers) % 512)

    def record(entry):
        name = f"{entry['name']}\0".encode("utf-16-le")
        links = (_FREE, entry["next"], entry["child"])
        return struct.pack("<64sHBB3I36xIQ", name, len(name), entry["kind"], 1, *links, entry["start"], entry["size"])

    add("Root Entry", tree)
    entries[0] |= {"kind": 5, "start": 1, "size": len(small)}
    areas = [area + bytes(-len(area) % 512) for area in (small, table(small_chain), b"".join(map(record, entries)))]
    chain = [0xFFFFFFFD]
    _, small_table, directory = (chained(chain, len(area) // 512) for area in areas)
    layout = (0, 1, directory, 0, 4096, small_table, len(areas[1]) // 512, _END, 0, 0)
    header = struct.pack("<8s16x5H6x10I", bytes.fromhex("d0cf11e0a1b11ae1"), 0x3E, 3, 0xFFFE, 9, 6, *layout)
    return header.ljust(512, b"\xff") + table(chain) + b"".join(areas)
