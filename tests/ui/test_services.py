"""Setting up the lookups and the SIEM, by mouse and keyboard."""

import pytest

from casework.ui.settings.dialog import SettingsDialog
from tests.support.api import KEY, Answer, api_fixture  # noqa: F401
from tests.support.case_driver import until
from tests.support.scripted_model import call, says

pytestmark = pytest.mark.slow


async def page_of(hands, title):
    hands.choose("Integrations", "Lookups and SIEM")
    page = (await hands.finds(SettingsDialog)).services
    assert page.isVisible()
    items = map(page.status_list.topLevelItem, range(page.status_list.topLevelItemCount()))
    page.status_list.setCurrentItem(next(item for item in items if item.text(0) == title))
    return page


async def test_a_lookup_is_set_up_and_used_with_no_restart(hands, api, model, vault):
    api.answers[""] = Answer({}, 429, {"Retry-After": "2400"})
    ready = sum(each.state == "ready" for each in hands.session.workspace.integrations())
    await hands.sees(f"Integrations {ready} of {ready}")
    page = await page_of(hands, "AbuseIPDB")
    hands.type(page.form.address, api.url)
    hands.type(page.form.key, KEY)
    await hands.press("Save", page)
    await hands.sees("It can be used from now on")
    assert (page.form.key.text(), list(vault.stored.values())) == ("", [KEY])
    page.window().close()
    await hands.sees(f"Integrations {ready + 1} of {ready + 1}")

    model.script(call("lookup_abuseipdb__check", indicator="93.184.216[.]34"), says("Unknown."))
    hands.ask("Is it known?")
    await hands.sees("93.184.216.34")
    await hands.press("Approve")
    await hands.sees("Rate limited, retry in 40 min")

    page = await page_of(hands, "AbuseIPDB")
    await hands.press("Forget key", page)
    await hands.sees("deleted from the keyring")
    assert (vault.stored, page.form.on.isChecked()) == ({}, False)


async def test_the_siem_is_tested_before_it_is_saved_and_its_words_stay_text(hands, api, workspace):
    api.answers["*"] = Answer({"error": "<img src=x> no"}, 401)
    page = await page_of(hands, "SIEM")
    for field, text in [("address", api.url), ("user", "reader"), ("key", KEY), ("indices", "logs-*, Bad")]:
        hands.type(getattr(page.form, field), text)
    await hands.press("Test", page)
    await hands.sees("'Bad' is not an index's name")
    page.form.indices.setText("logs-*; alerts")
    await hands.press("Test", page)
    await hands.sees("<img src=x> no")
    api.answers["*"] = {"indices": [{"name": "logs-a"}, {"name": "alerts"}, {"name": "alerts-old"}]}
    await hands.press("Test", page)
    await hands.sees("search 2 indices")
    assert not workspace.preferences.read().siem.on

    await hands.press("Save", page)

    await until(lambda: "siem__search" in [tool.name for tool in workspace.tools()])
    assert workspace.preferences.read().siem.indices == ("logs-*", "alerts")


async def test_the_analyst_s_domains_are_checked_and_saved(hands, workspace):
    dialog = (await page_of(hands, "DNS")).window()
    dialog.tabs.setCurrentWidget(page := dialog.analyst)
    hands.type(page.domains, "*.ours.example", enter=True)
    await hands.sees("is not a domain")
    page.domains.clear()

    hands.type(page.domains, "Ours.example, ours.test", enter=True)

    assert workspace.preferences.read().analyst.domains == ("ours.example", "ours.test")
