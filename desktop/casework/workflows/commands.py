"""Run slash commands. Their steps are fixed in code, and no model chooses them."""

import json
import re
import shlex
from collections.abc import Awaitable, Callable, Sequence
from difflib import get_close_matches
from functools import partial

from msgspec import Struct

from casework.analysis.fact_output import gives_fact
from casework.analysis.placements import placement_of
from casework.engine.compaction import summarise
from casework.engine.loop import converse
from casework.engine.turn import Turn
from casework.engine.turn_setup import open_context, prepare_model
from casework.records.calls import Author, Call, CallRequest
from casework.records.conversations import StopReason, TurnOutcome
from casework.records.errors import UsageError
from casework.records.formatting import shortened
from casework.records.interfaces import Provider
from casework.records.tools import ServerPrompt
from casework.records.workflows import CommandInfo
from casework.workflows.skills.library import SkillLibrary

Body = Callable[[Turn], Awaitable[TurnOutcome]]

DONE = TurnOutcome(StopReason.COMPLETED)
# A path, such as /var/log/auth.log, is not a command.
_TYPED = re.compile(r"\s*/([\w:.-]+)(?:\s+|$)(.*)", re.DOTALL)


class SlashCommand(Struct, frozen=True):
    """A command that the analyst types as `/name`."""

    info: CommandInfo
    # Takes the text after the name and returns the turn's body. It may raise `UsageError`, before any turn begins.
    prepare: Callable[[str], Body]


class CommandRegistry:
    """All slash commands: the built-in ones, and one for each skill and each prompt of an MCP server."""

    def __init__(
        self, provider: Callable[[], Provider], skills: SkillLibrary, prompts: Callable[[], Sequence[ServerPrompt]]
    ) -> None:
        self._provider, self._skills, self._prompts = provider, skills, prompts
        self._built_in = [
            SlashCommand(CommandInfo("call", "TOOL JSON", "Run one tool yourself"), self._call),
            SlashCommand(CommandInfo("compact", "", "Condense the conversation so far, for the model"), self._compact),
            SlashCommand(CommandInfo("help", "", "List the commands"), self._help),
        ]

    def add(self, *commands: SlashCommand) -> None:
        self._built_in = sorted([*self._built_in, *commands], key=lambda each: each.info.name)

    def listed(self) -> list[CommandInfo]:
        return [command.info for command in self._all().values()]

    def prepare(self, text: str) -> Body:
        """Return the body of the turn for a message: a command's code, or else the agent loop.

        Raises `UsageError` for an unknown command or wrong arguments.
        """
        commands = self._all()
        if not (typed := _TYPED.fullmatch(text)):
            return partial(converse, provider=self._provider())
        if (command := commands.get(typed[1]) or commands.get(typed[1].lower())) is None:
            near = "".join(f" Did you mean /{name}?" for name in get_close_matches(typed[1], commands, 1))
            raise UsageError(f"There is no command /{shortened(typed[1], 64)}.{near} /help lists them.")
        return command.prepare(typed[2].strip())

    def _all(self) -> dict[str, SlashCommand]:
        commands = list(self._built_in)
        for skill in self._skills.read():
            if skill.usable:
                info = CommandInfo(skill.name, "[QUESTION]", skill.description, "skill")
                commands.append(SlashCommand(info, partial(self._use_skill, skill.name)))
        for prompt in self._prompts():
            arguments = " ".join(f"{name}=" if needed else f"[{name}=]" for name, needed in prompt.arguments)
            info = CommandInfo(prompt.command, arguments, prompt.description, prompt.command.partition(":")[0])
            commands.append(SlashCommand(info, partial(self._use_prompt, prompt)))
        by_name: dict[str, SlashCommand] = {}
        for command in commands:
            by_name.setdefault(command.info.name, command)
        return by_name

    def _call(self, text: str) -> Body:
        if not text:
            raise UsageError('Name a tool and its arguments, as in /call files__list {"path": "."}')
        tool, *arguments = text.split(maxsplit=1)

        async def body(turn: Turn) -> TurnOutcome:
            call = await _call_for_the_analyst(turn, CallRequest(tool, "".join(arguments)))
            if gives_fact(call):
                await turn.answer(Author.COMMAND, placement_of(call.id))
            return DONE

        return body

    def _compact(self, _: str) -> Body:
        provider = self._provider()

        async def body(turn: Turn) -> TurnOutcome:
            context = await open_context(turn, await prepare_model(turn, provider))
            said = [entry.message for entry in context.entries if entry.message]
            old = [each for each in said if each.turn != turn.state.turn.id and each.author is not Author.SUMMARY]
            if not old:
                return await saying("There is nothing to condense yet.")(turn)
            before = context.used.history
            await summarise(turn, provider, context, old[-1].id, context.model.window // 10)
            turn.services.emit(context.used)
            return await saying(f"The history was about {before:,} tokens, and is now {context.used.history:,}.")(turn)

        return body

    def _help(self, _: str) -> Body:
        usages = ((f"/{each.name} {each.arguments}".strip(), each.description) for each in self.listed())
        return saying("\n".join(f"- `{usage}` {shortened(about, 120)}" for usage, about in usages))

    def _use_skill(self, name: str, _: str) -> Body:
        return self._following(CallRequest("skills__load", json.dumps({"name": name})))

    def _use_prompt(self, prompt: ServerPrompt, text: str) -> Body:
        return self._following(CallRequest(prompt.tool, json.dumps(_prompt_arguments(prompt, text))))

    def _following(self, request: CallRequest) -> Body:
        """Return a body that fetches instructions with a recorded call, and then lets the model follow them."""
        provider = self._provider()

        async def body(turn: Turn) -> TurnOutcome:
            call = await _call_for_the_analyst(turn, request)
            if not call.status.succeeded:
                return TurnOutcome(StopReason.CANCELLED, f"Its instructions could not be fetched. {call.error}")
            return await converse(turn, provider)

        return body


def saying(text: str) -> Body:
    """Return the body of a turn that only answers with this text."""

    async def body(turn: Turn) -> TurnOutcome:
        await turn.answer(Author.COMMAND, text)
        return DONE

    return body


async def _call_for_the_analyst(turn: Turn, request: CallRequest) -> Call:
    """Run one call and return its record.

    Its preview is made by the first turn that has a model, since only that turn knows how much room there is.
    """
    _, calls = await turn.answer(Author.COMMAND, "", [request])
    return (await turn.pipeline.run_calls(calls))[0]


def _prompt_arguments(prompt: ServerPrompt, text: str) -> dict[str, str]:
    """Parse values that are given by name, as in city=Oslo, or in order. Raises `UsageError` if they do not fit.

    If the prompt has only one argument, that argument takes the whole text.
    """
    names = [name for name, _ in prompt.arguments]
    try:
        whole = len(names) == 1 and text and not text.startswith(f"{names[0]}=")
        words = [text] if whole else shlex.split(text.replace("\\", "\\\\"))
    except ValueError as error:
        raise UsageError(f"The arguments cannot be read: {str(error).lower()}.") from error
    given = {name: value for name, equals, value in (word.partition("=") for word in words) if equals and name in names}
    bare = [word for word in words if "=" not in word or word.partition("=")[0] not in names]
    free = [name for name in names if name not in given]
    given |= dict(zip(free, bare, strict=False))
    if len(bare) > len(free) or any(needed and name not in given for name, needed in prompt.arguments):
        takes = " ".join(f"{name}=…" for name in names) or "no arguments"
        raise UsageError(f"/{prompt.command} takes {takes}. Put quotes around a value with spaces.")
    return given
