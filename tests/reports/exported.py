"""A small investigation, and its exports read back with other libraries than those that wrote them."""

import csv
import io
import json
import zipfile
from html.parser import HTMLParser

from markdown_it import MarkdownIt
from pypdf import PdfReader

from casework.records.exports import FORMATS, ExportOptions
from casework.records.memory import Entity, Finding, MemoryEntry, OpenQuestion, TimelineEvent, Todo
from casework.reports import exporting
from casework.reports.material import CaseMaterial
from casework.workspace import exports
from casework.workspace.memory import CaseMemory

DOCUMENTS = ("markdown", "html", "pdf", "docx")


async def investigate(desk, log):
    """E1 is the log, E2 failed and E3 was denied. F1 is confirmed, F2 a draft and F3 rejected."""
    await desk.attach(log)
    await desk.call("files__read", path="auth.log")
    await desk.call("files__read", path="absent.log")
    await desk.call("files__write", path="out.txt", content="x")
    memory = CaseMemory(desk.workspace, desk.case)
    await memory.confirm(
        await memory.add(Finding, MemoryEntry(text="203.0.113.77 got in", links="E1:5", technique="T1078"))
    )
    await memory.add(Finding, MemoryEntry(text="192.0.2.200 guessed too", links="E1:2", technique="T1110.001"))
    await memory.reject(await memory.add(Finding, MemoryEntry(text="A false lead", technique="T1566")))
    await memory.add(Entity, MemoryEntry(text="203.0.113.77", verdict="malicious", links="E1:4"))
    await memory.add(Entity, MemoryEntry(text="deploy", kind="account"))
    await memory.add(
        TimelineEvent, MemoryEntry(text="Login from 203.0.113.77", time="2026-03-09T06:21:44Z", links="E1:5")
    )
    await memory.add(TimelineEvent, MemoryEntry(text="First guess", time="2026-03-09T07:20:11+01:00"))
    await memory.add(OpenQuestion, MemoryEntry(text="Who owns the address?"))
    await memory.add(Todo, MemoryEntry(text="Reset the password"))
    return memory


# The events are written as a stream, and have tests of their own.
RENDERED = [name for name, each in FORMATS.items() if each.renderer]


def export(desk, name, credentials=(), *, with_chat=False):
    """In this process and with nothing from the logs: a worker would cost each test half a second."""
    case, options = (desk.case.folder, desk.workspace.home.heads), ExportOptions(with_chat)
    return exporting.render(*case, FORMATS[name], credentials, options, CaseMaterial()).rendering.content


async def exported(desk, name, **options):
    """As the app makes it, with the incidents and the exhibits."""
    made = await exports.render(desk.workspace, desk.case, FORMATS[name], ExportOptions(**options))
    return made.rendering.content


class Markup(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.elements if attribute in attributes]


def from_markdown(source):
    return Markup(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(source))


def pages(content):
    return PdfReader(io.BytesIO(content)).pages


def text_of(name, content):
    """What a reader sees, on one line."""
    if name == "pdf":
        text = " ".join(page.extract_text() for page in pages(content))
    elif name == "docx":
        with zipfile.ZipFile(io.BytesIO(content)) as file:
            text = Markup(file.read("word/document.xml").decode().replace("</w:p>", " </w:p>")).text
    elif name in DOCUMENTS:
        text = (Markup if name == "html" else from_markdown)(content.decode()).text
    else:
        text = content.decode()
    return " ".join(text.split())


def read(desk, name, credentials=(), *, with_chat=False):
    return text_of(name, export(desk, name, credentials, with_chat=with_chat))


async def reads(desk, name="html", **options):
    return text_of(name, await exported(desk, name, **options))


def rows(desk, name):
    return list(csv.DictReader(io.StringIO(export(desk, name).decode(), newline="")))


def parsed(desk, name):
    return json.loads(export(desk, name))
