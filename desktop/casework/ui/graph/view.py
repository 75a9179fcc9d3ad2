"""The Graph tab."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QResizeEvent

from casework.records.formatting import counted
from casework.records.memory import Entity, EntityGraph, MemoryEntry, Relation
from casework.ui.event_links import show_events_of
from casework.ui.graph import details
from casework.ui.graph.canvas import ZOOM_STEP, GraphCanvas
from casework.ui.graph.geometry import Box
from casework.ui.graph.painting import measure
from casework.ui.graph.scene import GraphScene, compose
from casework.ui.memory.card import ENTER, CardAction, MemoryCard
from casework.ui.memory.card_list import CardList
from casework.ui.memory.flow_layout import FlowItem, FlowLine
from casework.ui.memory_tab import MemoryTab, zoom_buttons
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import STRETCH, ElidedLabel, button, column, line_edit, row
from casework.workspace import in_thread
from casework.workspace.memory import CaseMemory

MOST_ENTITIES = 50
_DETAILS_SHARE, _DETAILS_MEASURED = 0.36, 20
_EMPTY = (
    "No entities yet",
    "Select an address, account or hash in the evidence and right-click it, or ask the assistant to add entities.",
)


class GraphView(MemoryTab):
    """Shows the graph with a search field, zoom buttons and the details of the selected item."""

    def __init__(self, session: WindowSession) -> None:
        super().__init__(session, "Graph", _EMPTY, Entity)
        # The entity that is shown with only its neighbours, or None for the whole case.
        self._focus: str | None = None
        # The focus that is currently drawn, and the scene of the whole case from before that focus.
        self._drawn: str | None = None
        self._whole = GraphScene()
        self._tidying = False
        self.canvas, self.details = GraphCanvas(), CardList("Details of the selected entity or relation")
        self.search = line_edit("Find an entity", "Find an entity", "small")
        self._status = ElidedLabel(tone="muted")
        self._all = button("Show all", partial(self.focus_on, None), "link")
        add = button("Add relation…", self._relate, "link")
        tidy, fit = button("Tidy", self._tidy, "small"), button("Fit", self.canvas.fit, "small")
        tidy.setToolTip("Arrange the graph again")
        zoom = zoom_buttons(self.canvas.zoom_by, ZOOM_STEP)
        tools = row(self.search, *zoom, fit, tidy, spacing=4, margins=(16, 10, 16, 6))
        foot = row(self._status, STRETCH, self._all, add, spacing=12, margins=(16, 0, 16, 8))
        self._layout = column(tools, self.canvas, self.details, foot, spacing=2)
        self._layout.setStretchFactor(self.canvas, 1)
        self.content.setLayout(self._layout)
        self.content.setFocusProxy(self.canvas)
        self.details.hide()
        self.details.commands = [
            CardAction("Add relation…", self._relate, "N"),
            CardAction("Add entity…", partial(self.add, Entity)),
        ]
        self.search.returnPressed.connect(lambda: session.tasks.replace(self.search, self._find()))
        self.canvas.chose.connect(self._describe)
        self.canvas.rearranged.connect(self.refresh)
        self.canvas.activated.connect(self._activate)

    def focus_on(self, entity: str | None) -> None:
        self._focus = entity
        self.refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.canvas.chosen:
            self.canvas.choose(None)
        elif event.key() == Qt.Key.Key_Escape:
            self.focus_on(None)
        elif not self.search.hasFocus() and not self.details.hasFocus():
            self.details.choose(self.canvas.chosen or "")
            self.details.keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.details.choose(self.canvas.chosen or "")
        self.details.open_menu(event.globalPos())

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._size_details()

    def forget(self) -> None:
        self._focus, self._drawn, self._whole = None, None, GraphScene()
        self.session.tasks.replace(self.search, None)
        self.search.clear()
        self._status.set_text("")
        self.canvas.present(GraphScene())
        self.canvas.fit()

    async def load(self, memory: CaseMemory) -> bool:
        focus = self._focus
        graph = await memory.graph(MOST_ENTITIES, focus)
        if focus and not graph.entities:
            self.focus_on(None)
            return True
        graph = _neighbourhood(graph, focus) if focus else graph
        tidying, self._tidying = self._tidying, False
        positions = {} if tidying else self._positions(focus)
        scene = await in_thread(compose, graph, measure(graph), positions)
        # Skip this result if the analyst has moved a card. The end of a drag starts another load.
        if self.canvas.dragging or (not tidying and positions != self._positions(focus)):
            return True
        if self._drawn is None:
            self._whole = self.canvas.scene
        afresh, self._drawn = tidying or focus != self._drawn, focus
        self.canvas.present(scene)
        if afresh:
            self.canvas.choose(focus)
            self._layout.activate()
            self.canvas.fit()
        self._status.set_text(_summary(graph, focus), "muted")
        self._all.setVisible(focus is not None)
        return bool(graph.entities)

    def _positions(self, focus: str | None) -> dict[str, Box]:
        if focus == self._drawn:
            return self.canvas.scene.positions()
        return {} if focus else self._whole.positions()

    async def _find(self) -> None:
        if self.session.case and (text := self.search.text().strip()):
            found = await CaseMemory(self.session.workspace, self.session.case).page(Entity, MOST_ENTITIES, text=text)
            best = min(found, key=lambda entity: len(entity.value), default=None)
            if best is None:
                self._status.set_text(f"No entity matches “{text}”.", "warn")
                return
            self.canvas.setFocus()
            self.focus_on(self._focus if best.id in self.canvas.scene.entities else best.id)
            if best.id in self.canvas.scene.entities:
                self.canvas.reveal(best.id)

    def _tidy(self) -> None:
        self._tidying = True
        self.refresh()

    def _relate(self) -> None:
        chosen = self.canvas.scene.entities.get(self.canvas.chosen or "")
        self.add(Relation, MemoryEntry(subject=chosen.value if chosen else None))

    def _activate(self) -> None:
        if relation := self.canvas.scene.relations.get(self.canvas.chosen or ""):
            self.edit(relation)
        else:
            self.focus_on(self.canvas.chosen)

    def _describe(self) -> None:
        scene, chosen = self.canvas.scene, self.canvas.chosen or ""
        items: list[Entity | Relation] = [r for r in scene.relations.values() if chosen in (r.subject, r.target)]
        if entity := scene.entities.get(chosen):
            items.insert(0, entity)
        elif chosen:
            items = [scene.relations[chosen]]
            items += [r for a in scene.arrows if items[0] in a.relations for r in a.relations if r.id != chosen]
        same = bool(self.details.cards) and self.details.cards[0].key == chosen
        self.details.present([self._card(item, chosen) for item in items], select_next=False)
        self.details.setVisible(bool(items))
        if not same:
            self.details.choose(chosen)
        self._size_details()

    def _size_details(self) -> None:
        # The list has no width until it has been shown.
        self.details.resize(self.width(), self.details.height())
        needed = sum(map(self.details.sizeHintForRow, range(len(self.details.cards[:_DETAILS_MEASURED]))))
        self.details.setFixedHeight(min(needed, round(self.height() * _DETAILS_SHARE)))

    def _card(self, item: Entity | Relation, chosen: str) -> MemoryCard:
        chips, commands = self.evidence_of(item)
        events = CardAction("Events", lambda: self.session.tasks.start(show_events_of(self.session, item)), "V")
        offered = [events, CardAction("Edit", partial(self.edit, item), ENTER)]
        if isinstance(item, Relation):
            pieces = details.relation_pieces(self.canvas.scene, item, chosen, self.canvas.reveal)
        else:
            pieces = details.entity_pieces(item)
            if item.id != self._drawn:
                offered.append(CardAction("Neighbours only", partial(self.focus_on, item.id), "F"))
        lines = [FlowLine([*pieces, *chips])]
        if item.id == chosen:
            lines.append(
                FlowLine([details.byline(item)], [FlowItem(c.text, "link", "accent", action=c.run) for c in offered])
            )
        return MemoryCard(item.id, lines, [*commands, *offered], frame="details")


def _neighbourhood(graph: EntityGraph, focus: str) -> EntityGraph:
    near = {focus, *(end for r in graph.relations if focus in (r.subject, r.target) for end in (r.subject, r.target))}
    entities = tuple(entity for entity in graph.entities if entity.id in near)
    relations = tuple(each for each in graph.relations if {each.subject, each.target} <= near)
    return replace(
        graph, entities=entities, relations=relations, left_out=graph.left_out + len(graph.entities) - len(entities)
    )


def _summary(graph: EntityGraph, focus: str | None) -> str:
    shown = len(graph.entities)
    if focus:
        neighbours = f"First {shown - 1} neighbours" if shown == MOST_ENTITIES else counted(shown - 1, "neighbour")
        return f"{neighbours}: {graph.left_out:,} not shown"
    if graph.left_out:
        return f"At most {MOST_ENTITIES} entities are drawn: {graph.left_out:,} not shown"
    return f"{counted(shown, 'entity', 'entities')}, {counted(len(graph.relations), 'relation')}"
