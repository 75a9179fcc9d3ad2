"""Collections of a host's files: their layouts, the facts of their hosts, siblings, and files that are not read."""

import gzip
import io
import lzma
import tarfile
import zipfile
from importlib import resources

import pytest

from casework.logs import reading
from casework.logs.collections import facts
from casework.logs.collections.host import HostFacts, profile_owner
from casework.logs.collections.layouts import places_of
from casework.logs.index.placing import FilePlacer
from casework.logs.parser import LogRecord, ParseResult
from casework.logs.unread_files import binary_advice, image_advice
from casework.records.errors import WorkerDiedError
from casework.records.logs import RecordRef
from casework.system.secret_files import is_secret
from tests.support.case_driver import sample

LOGIN = b"May 30 12:00:00 web1 sshd[7]: Accepted password for ann from 192.0.2.7 port 22 ssh2\n"
REQUEST = b'192.0.2.7 - 1000 [30/May/2026:10:00:00 +0000] "GET / HTTP/1.1" 200 5\n'
AUDIT = b"type=USER_CMD msg=audit(1780135200.000:5): pid=9 uid=1000 auid=1000 ses=1 msg='cmd=\"id\" res=success'\n"


def zipped(files, when=(2026, 5, 31, 0, 0, 0)):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name, when), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def tarred(files, links=()):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w:gz") as archive:
        for name, content in files.items():
            (entry := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(entry, io.BytesIO(content))
        for name, target in links:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = tarfile.SYMTYPE, target
            archive.addfile(entry)
    return stream.getvalue()


def attach(events, files, form, name="host", **options):
    if form in ("zip", "tar"):
        events.add((zipped if form == "zip" else tarred)(files), f"{name}.{form}", **options)
        return
    for path, content in files.items():
        (file := events.folder / name / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    for path in [events.folder / name] if form == "folder" else [events.folder / name / each for each in files]:
        events.add(path, **options)


@pytest.mark.parametrize(
    ("name", "root", "original"),
    [
        ("out/C/Windows/Prefetch/A.pf", "out/", r"C:\Windows\Prefetch\A.pf"),
        ("c\\$MFT", "", r"C:\$MFT"),
        ("./C/$Extend/$J", "./", r"C:\$Extend\$J"),
        ("v/uploads/auto/C%3A/Users/a%25b/x%2E", "v/", r"C:\Users\a%b\x."),
        ("uploads/ntfs/%5C%5C.%5CC%3A/$Extend/$UsnJrnl%3A$J", "", r"C:\$Extend\$UsnJrnl:$J"),
        ("u/[root]/etc/passwd", "u/", "/etc/passwd"),
        ("a/Windows/System32/config/SAM", "a/", r"C:\Windows\System32\config\SAM"),
        ("web1/var/log/syslog", "web1/", "/var/log/syslog"),
        ("mac/private/etc/passwd", "mac/", "/private/etc/passwd"),
    ],
)
def test_a_file_has_the_path_that_it_had_on_its_host(name, root, original):
    place = places_of([name])[name]
    assert (place.root, place.original_path) == (root, original)


def test_only_the_outermost_collection_counts_and_other_evidence_stays_outside():
    inner = "h/var/lib/docker/1/etc/passwd"
    places = places_of(["h/etc/passwd", inner, "h/cloud/trail.json", "logs/auth.log", "$MFT", "uploads/a/b.log"])
    assert {name: place.root for name, place in places.items()} == {"h/etc/passwd": "h/", inner: "h/"}


@pytest.mark.parametrize(
    ("path", "owner"),
    [("C:/Users/Ann/x", "Ann"), ("/root/.x", "root"), ("/home/bo/.x", "bo"), ("C:/Users/Public/x", None), ("x", None)],
)
def test_a_home_folder_names_its_user(path, owner):
    assert profile_owner(path) == owner


@pytest.mark.slow
@pytest.mark.parametrize("form", ["folder", "zip", "tar"])
def test_a_host_gives_its_name_zone_and_accounts_to_its_logs(events, form):
    files = {
        "[root]/var/log/auth.log": LOGIN,
        "[root]/var/log/nginx/access.log.1.gz": gzip.compress(REQUEST),
        "[root]/var/log/audit/audit.log": AUDIT,
        "[root]/etc/hostname": b"web1.example.org\n",
        "[root]/etc/timezone": b"Europe/Berlin\n",
        "[root]/etc/passwd": b"ann:x:1000:1000::/home/ann:/bin/sh\n",
        "uac.log": b"2026-05-31 10:00:00 +0200 INF Hostname: other\n",
    }
    attach(events, files, form, year=2026)
    query = "SELECT host, coalesce(actor, user) AS who, strftime(timestamp, '%Y %H') AS at, source FROM events"
    rows = {row.pop("source").rpartition("/")[2]: tuple(row.values()) for row in events.query(query)}
    assert rows["auth.log"] == rows["audit.log"] == ("web1", "ann", "2026 10")
    assert rows["access.log.1.gz"] == ("web1", "1000", "2026 10") and "uac.log" not in rows
    coverage = events.coverage
    assert (
        not any(file.is_unread for file in coverage.files) and "Europe/Berlin, the zone of their host" in events.notes
    )
    assert {file.collected.path for file in coverage.files} == {"", *(name[6:] for name in files if "/" in name)}


@pytest.mark.slow
def test_the_analysts_zone_comes_before_the_hosts(events):
    packed = tarred({"var/log/auth.log": LOGIN}, [("etc/localtime", "../usr/share/zoneinfo/Asia/Tokyo")])
    assert events.read(packed, "hour(timestamp)", "a.tgz") == [(3,)]
    assert events.read(packed, "hour(timestamp)", "a.tgz", time_zone="UTC") == [(12,)]


@pytest.mark.slow
@pytest.mark.parametrize("when", [(1980, 0, 0, 0, 0, 0), (1980, 1, 1, 0, 0, 0), (2049, 1, 1, 0, 0, 0)])
def test_an_unset_date_in_a_zip_does_not_decide_the_year(events, when):
    files = {"uploads.json": b"{}\n", "uploads/auto/var/log/auth.log": LOGIN}
    assert events.read(zipped(files, when), "year(timestamp)", "v.zip") == [(2026,)]


@pytest.mark.slow
def test_two_hosts_stay_apart_although_their_folders_and_entries_are_the_same(events):
    for host in ("one", "two"):
        attach(events, {"inetpub/a.log": REQUEST, "Windows/x": b""}, "folder", f"{host}/C")
    assert events.rows("host, duplicate_of") == [("one", None), ("two", None)]
    assert "named after the collection's folder" in events.notes


@pytest.mark.parametrize(
    ("kind", "content", "found"),
    [
        (
            "kape_log",
            b"Command line: --tsource C: --tdest D:\nSystem info: Machine name: WS1, 64",
            HostFacts(host="WS1"),
        ),
        ("kape_log", b"Command line: --tsource E: --tdest D:\nSystem info: Machine name: LAB, 64", HostFacts()),
        ("settings", b'{\n "Hostname": "ws2",\n "Fqdn": "x"}', HostFacts(host="ws2")),
        ("settings", b"       Time zone: Asia/Tokyo (JST, +0900)\n", HostFacts(time_zone="Asia/Tokyo")),
        ("hostname", b"\xef\xbb\xbf# set by hand\r\nweb1\r\n", HostFacts(host="web1")),
        ("hostname", b"localhost\n", HostFacts()),
        ("zone_name", b"../../etc/passwd", HostFacts()),
        ("syslog", LOGIN + LOGIN.replace(b"web1", b"web2"), HostFacts()),
        ("system", b"regf" + bytes(5000), HostFacts()),
        ("event_log", b"ElfFile\0", HostFacts()),
    ],
)
def test_a_file_shows_only_what_it_can(tmp_path, kind, content, found):
    (path := tmp_path / "a").write_bytes(content)
    assert facts.facts_in(kind, path) == found


@pytest.mark.slow
def test_a_copy_of_a_zones_rules_names_the_zone():
    with resources.as_file(resources.files("tzdata") / "zoneinfo/America/New_York") as path:
        assert facts.facts_in("zone_file", path).time_zone == "America/New_York"


@pytest.fixture
def sibling_reader(monkeypatch):
    def recognise(log_file):
        text = " ".join(f"{suffix}={path.read_bytes()[1:].decode()}" for suffix, path in log_file.siblings.items())
        return ParseResult("text", iter([LogRecord(1, text, {})])) if log_file.head == b"\0main" else None

    monkeypatch.setattr(reading, "_BINARY", (recognise,))


@pytest.mark.slow
@pytest.mark.parametrize("form", ["loose", "folder", "zip", "tar"])
def test_a_reader_gets_the_siblings_of_its_file(events, sibling_reader, form):
    zeros = b"\0" * 9
    attach(events, {"a.log1": b"\0" + zeros, "A": b"\0main", "a.LOG2.xz": lzma.compress(b"\0\0\0"), "b": b""}, form)
    ((ref, raw),) = events.rows("ref, raw")
    assert raw.replace("\0", "0") == ".log1=000000000 .log2=00" and events.original(ref) == raw.encode()
    assert events.loader.original(RecordRef.parse(ref), keep_unpacked=True).content == raw.encode()
    assert not events.coverage.partial and not any(file.is_unread for file in events.coverage.files)


@pytest.mark.slow
def test_a_sibling_that_is_attached_later_is_read(events, sibling_reader):
    assert events.read(b"\0main", "raw", "History") == [("",)]
    assert events.read(b"\0\0\0", "raw", "History-wal") == [("-wal=\0\0",)]


@pytest.mark.slow
def test_a_crash_over_the_facts_of_a_host_costs_only_them(events, monkeypatch):
    def crashing(kind, path):
        if kind == "hostname":
            raise SystemExit
        return real(kind, path)

    def run(self, job, take):
        try:
            return real_run(self, job, take)
        except SystemExit:
            raise WorkerDiedError("The worker died.") from None

    real, real_run = facts.facts_in, type(events.loader)._run
    monkeypatch.setattr(facts, "facts_in", crashing)
    monkeypatch.setattr(type(events.loader), "_run", run)
    attach(events, {"etc/hostname": b"x", "etc/timezone": b"Asia/Tokyo", "var/log/auth.log": LOGIN}, "zip")
    assert ("web1", 3) in events.rows("host, hour(timestamp)") and not events.coverage.partial


@pytest.mark.slow
@pytest.mark.parametrize("form", ["folder", "zip"])
def test_hives_give_the_facts_of_a_windows_host(events, form, monkeypatch):
    seen, placed = [], FilePlacer.placed
    monkeypatch.setattr(FilePlacer, "placed", lambda *given: seen.append(placed(*given)) or seen[-1])
    hives = {"SYSTEM": "SYSTEM_WIN_10_1709.xz", "SAM": "SAM.xz"}
    config = "uploads/auto/C%3A/Windows/System32/config"
    attach(
        events,
        {f"{config}/{name}": lzma.decompress(sample(f"hosts/{each}").read_bytes()) for name, each in hives.items()},
        form,
    )
    assert len(events.coverage.files) == 2
    found = seen[0].file.collection
    assert (found.host, found.time_zone) == ("DESKTOP-2KGM189", "America/Los_Angeles")
    assert "Administrator" in {name for sid, name in found.accounts.items() if sid.endswith("-500")}


@pytest.mark.parametrize(
    ("name", "head", "says"),
    [
        ("a", b"vhdxfileM\0", "VHDX disk"),
        ("a", b"conectix\0\0", "VHD disk"),
        ("a.VHD", b"3\xc0" + bytes(600), "VHD disk"),
        ("a", b"KDMV\1\0\0\0", "VMDK disk"),
        ("a", b"EVF\t\r\n\xff\0\1", "E01"),
        ("a", b"QFI\xfb\0", "QCOW disk"),
        ("a", bytes(510) + b"\x55\xaa", "raw disk"),
        ("a", b"\xebR\x90NTFS    ", "raw disk"),
        ("a", b"PAGEDU64", "memory image"),
        ("a", b"EMiL\1\0\0\0", "memory image"),
        ("a.vmem", bytes(99), "memory image"),
        ("a.raw", bytes(99), "disk or of memory"),
        ("C/$Boot", b"\xebR\x90NTFS    ", "boot sector"),
    ],
)
def test_an_image_is_named(name, head, says):
    assert says in image_advice(name, head)


def test_a_log_is_no_image_whatever_its_name():
    assert not any(image_advice(name, head) for name in ("a.raw", "a.mem") for head in (LOGIN, b"C: NTFS    9 GB\n"))
    assert not image_advice("a.dmp", b"\xd4\xc3\xb2\xa1" + bytes(99))
    assert "SRUM" in binary_advice("C:/Windows/System32/sru/SRUDB.dat", b"") and not binary_advice("a", b"\0\1")


@pytest.mark.slow
def test_an_image_is_neither_unpacked_nor_counted_against_the_limit(events, monkeypatch):
    monkeypatch.setattr("casework.logs.archives.MOST_BYTES", 5000)
    monkeypatch.setattr("casework.logs.index.build.MOST_BYTES", 5000)
    image = b"vhdxfile" + bytes(99_999)
    events.add(image, "b.bin")
    assert events.read(zipped({"c.vhdx": image, "auth.log": LOGIN}), "user", "a.zip") == [("ann",)]
    assert ["VHDX" in file.skipped.text for file in events.coverage.files if file.skipped] == [True, True]


async def test_an_image_is_named_before_it_is_hashed(desk, work):
    (path := work / "a.bin").write_bytes(b"vhdxfile" + bytes(99))
    await desk.case.attach(path, (updates := []).append)
    assert updates[0].text.startswith("a.bin is a VHDX disk image")


@pytest.mark.slow
def test_an_encrypted_collection_says_how_to_open_it(events):
    packed = bytearray(zipped({"data.zip": b"x" * 99, "metadata.json": b'[{"Scheme": "X509"}]'}))
    packed[packed.index(b"PK\1\2") + 8] |= 1
    assert events.read(bytes(packed), name="c.zip") == []
    assert ["velociraptor unzip" in file.skipped.text for file in events.coverage.files if file.skipped] == [True]


def test_a_hive_of_password_hashes_is_a_secret_under_any_name():
    def hive(path):
        return b"regf".ljust(48, b"\0") + path.encode("utf-16-le").ljust(64, b"\0")

    assert is_secret("a", hive(r"\SystemRoot\System32\Config\SAM")) and not is_secret("a", hive(r"\sam\ntuser.dat"))


@pytest.mark.slow
@pytest.mark.parametrize("limit", [30_000, 10**9])
def test_many_small_files_are_queried_as_one_part_with_the_same_rows(events, monkeypatch, limit):
    large = b"".join(LOGIN.replace(b"ann", b"u%d" % hash(str(number))) for number in range(900))
    events.add(zipped({"a": LOGIN, "empty": b"", "large": large, "b": LOGIN, "c": REQUEST}), "a.zip")
    apart = events.rows()
    monkeypatch.setattr("casework.logs.index.counting._FEWEST_MERGED", 2)
    monkeypatch.setattr("casework.logs.index.counting._FILES_IN_A_SCAN", 2)
    monkeypatch.setattr("casework.logs.index.counting._SMALL_PART_BYTES", limit)
    events.add(b"", "z")
    assert events.loader.case_events().merged == ({0, 3, 4} if limit < 10**9 else {0, 2, 3, 4})
    assert events.rows() == apart and apart[-2]["duplicate_of"] == "S1.1:1"
