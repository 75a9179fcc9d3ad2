"""Reports that are built directly, with no case behind them."""

from datetime import UTC, datetime, timedelta

from casework.records.detection import LEVELS
from casework.reports.document import (
    CodeListing,
    Heading,
    Paragraph,
    ReportCard,
    ReportDocument,
    ReportTable,
    TextSpan,
    TimelineFigure,
    TimelineMark,
    sentence,
)

START = datetime(2026, 3, 9, 6, 12, 7, tzinfo=UTC)
HEAD = "Ledger head: entry 41, hash " + "9f3c" * 16
PROSE = "The account signed in from an address that it had never used, and started a shell two minutes later. "
SCRIPTS = {
    "Chinese": "攻击者从外部地址登录了服务器，並刪除了備份。",
    "Japanese": "不正なログインを直ちに検出しました。",
    "Korean": "관리자 계정으로 로그인했습니다.",
    "Arabic": "سجّل الدخول على الخادم بلا إذن",
    "Hebrew": "התחברות מכתובת לא מוכרת",
    "Thai": "ผู้ใช้ทำงานจากที่อยู่ใหม่",
    "Hindi": "किसी ने सर्वर में प्रवेश किया",
}


def report(*blocks, title="Intrusion at Meridian", draft=False, verified=True):
    return ReportDocument(title, "TLP:AMBER", verified, "Case opened 2026-03-09", HEAD, blocks, (), draft)


def table(*rows, caption=""):
    cells = [[[TextSpan(cell)] for cell in row] for row in rows]
    return ReportTable([("Name", 30), ("Remark", 70)], cells, caption)


def figure(*steps, caption="Steps"):
    """Each step is its host, its seconds after `START`, and perhaps its length in seconds."""
    marks = [
        TimelineMark(
            n, host, at := START + timedelta(seconds=after), at + timedelta(seconds=sum(length)), LEVELS[n % 5]
        )
        for n, (host, after, *length) in enumerate(sorted(steps, key=lambda step: step[1]), 1)
    ]
    return TimelineFigure(caption, marks)


FIGURES = {
    "one step": figure(("WS-01", 0)),
    "a few steps": figure(("WS-01", 0), ("WS-01", 40, 300), ("DC-01", 600), ("DC-01", 90_000), ("FS-02", 90_400)),
    "a burst in three days": figure(
        *(("WS-01", 100_000 + 2 * n) for n in range(30)), *((f"SRV-{n % 3}", 8_900 * n) for n in range(30))
    ),
    "one moment": figure(*[("WS-01", 0)] * 40),
    "twenty hosts": figure(*((f"WS-{n % 20:02}", 200 * n) for n in range(60))),
    "a hundred hosts": figure(*((f"WS-{n % 100:02}", n**3) for n in range(300))),
    "long names": figure(
        *((f"build-agent.{'eu-west.' * 9}example-{n}", n * 50) for n in range(2)),
        ("東京本社経理部サーバー" * 3, 70),
        ("خادم الملفات", 9),
    ),
}


def incident(number):
    cite = TextSpan(f"Exhibit {number}", "citation")
    return [
        Heading(f"Incident {number}: Credential dumping on WS-0{number}", 3),
        Paragraph([TextSpan(PROSE * 3), cite]),
        FIGURES["a few steps"],
        table(*((f"Step {n}", PROSE * (1 + n % 2)) for n in range(14)), caption="What happened"),
        Heading("What to do", 4),
        *(Paragraph([TextSpan(PROSE)], marker, 1) for marker in ("1.", "2.", "•")),
        ReportCard("warn", [sentence("A finding", "strong"), sentence(PROSE * 2), CodeListing([("7", "a  != b")])]),
    ]


def long_report(incidents=4, **options):
    numbers = range(1, incidents + 1)
    exhibits = [x for n in numbers for x in (Heading(f"Exhibit {n}", 3), CodeListing([("1", PROSE * 2), ("2", "x")]))]
    steps = [block for number in numbers for block in incident(number)]
    opening = Heading("Summary"), sentence(PROSE * 4), Heading("Incidents")
    return report(*opening, *steps, Heading("Exhibits", new_page=True), *exhibits, **options)
