"""Build the Windows installer with Inno Setup."""

from pathlib import Path

from job import Job, filled, run

PROGRAMS = ("iscc",)
ADVICE = "It is the compiler of Inno Setup 6.3 or newer."


def package(job: Job) -> list[Path]:
    target, script = job.product("windows", "-setup.exe"), job.work / "casework.iss"
    places = {"folder": job.folder, "icon": job.work / "casework.ico", "output": job.output, "name": target.stem}
    # Without a byte-order mark, Inno Setup may read a path in the system's code page.
    script.write_text(filled(script.name, **places, level="fast" if job.quick else "max"), encoding="utf-8-sig")
    run("iscc", "/Q", script)
    return [target]
