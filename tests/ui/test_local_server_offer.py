"""The offer of a running server, when a model is first needed."""

from PySide6.QtWidgets import QDialog

from tests.support.scripted_model import says


async def test_the_first_question_offers_a_running_server_and_goes_to_it(hands, workspace, model, monkeypatch):
    monkeypatch.setenv("CASEWORK_LOCAL_SERVERS", model.url)
    workspace.preferences.update(models={}, model="embedded")
    listed = {"key": "qwen3-8b", "loaded_instances": [], "capabilities": {"trained_for_tool_use": True}}
    model.pages = {"/api/v1/models": {"models": [listed]}}
    model.script(says("Hello."))

    hands.ask("Are you there?")
    dialog = await hands.finds(QDialog)
    await hands.press("Use LM Studio", dialog)

    await hands.sees("Hello.")
    assert model.requests[0]["model"] == "qwen3-8b"
