"""The integrations that ship with Casework."""

from casework.integrations import decode, evidence, files, history, logs, mail, memory, pdf, shell, todo, tools, web

BUILT_IN = (
    files.INTEGRATION,
    evidence.INTEGRATION,
    logs.INTEGRATION,
    mail.INTEGRATION,
    pdf.INTEGRATION,
    decode.INTEGRATION,
    shell.INTEGRATION,
    web.INTEGRATION,
    memory.INTEGRATION,
    todo.INTEGRATION,
    history.INTEGRATION,
    tools.INTEGRATION,
)
