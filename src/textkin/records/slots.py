"""One table's columns: which belong together, which help, which leads, and which face another table's."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from textkin.files.table import Table
from textkin.records.headers import UNKNOWN, Role, role_of
from textkin.records.kinds import detect_kind, is_code, share, spread
from textkin.records.values import WORDED, Kind, is_placeholder
from textkin.support.errors import TextkinError, arg, coded, listing
from textkin.support.notices import warn

# The roles that can lead, the likeliest first. A company leads its contact, but beside a person it is an
# employer. `goods` is any column whose cells name products.
_LEADS = (
    *("person", "product", "name", "goods", "company", "title", "body", "contact", "unknown", "maker"),
    *("author", "alias", "surname", "given", "address", "street", "description"),
)
_IDENTIFYING = ("email", "phone", "id", "product")
_PERSON = Role("person", "person", "")
_ADDRESS = Role("address", "address", "")
_NAME_PARTS = ("given", "name", "middle", "surname", "suffix")
_ADDRESS_PARTS = ("room", "house", "street", "address")
# With fewer rows, a repeated value may well come from duplicates.
_ENOUGH_ROWS = 20


def joined_cells(table: Table, names: Sequence[str], fillers: Collection[str] = ()) -> list[str]:
    """Each row's cells in these columns as one text, without placeholders and `fillers`."""
    columns = []
    for name in names:
        cells = ["" if is_placeholder(cell) else cell for cell in table.texts(name)]
        columns.append(["" if c.strip().casefold() in fillers else c for c in cells] if fillers else cells)
    if len(columns) == 1:
        return columns[0]
    return [" ".join(filter(None, cells)) for cells in zip(*columns, strict=True)]


@dataclass
class Slot:
    """One table's side of a field."""

    table: Table
    columns: tuple[str, ...]
    role: Role
    owner: str = ""
    declared: Kind | None = None
    weight: float = 1.0

    @cached_property
    def name(self) -> str:
        return " + ".join(self.columns)

    @cached_property
    def filled(self) -> list[str]:
        return [text.strip() for text in joined_cells(self.table, self.columns) if text]

    @cached_property
    def variety(self) -> int:
        return len(set(self.filled))

    @cached_property
    def cells(self) -> list[str]:
        return spread(self.filled)

    @cached_property
    def kind(self) -> Kind:
        kind = self.declared or detect_kind(self.cells, self.role.kind)
        if not self.declared and self.role.name == "postcode" and kind != "number":
            return "text"
        return kind


def slot_of(table: Table, name: str, declared: Mapping[str, Kind], weight: float = 1.0) -> Slot:
    """The slot of one column, given the kinds that the user has `declared`."""
    role, owner = role_of(name) if table.headed else (UNKNOWN, "")
    slot = Slot(table, (name,), role, owner, declared.get(name), weight)
    # 单位 is an organisation, or a unit of measure.
    if (
        role.name == "company"
        and name.strip() in ("单位", "單位")
        and share(lambda c: len(c) < 3, slot.cells) > 0.8
    ):
        slot.role = role_of("unit")[0]
    return slot


def join_parts(slots: list[Slot]) -> list[Slot]:
    """The slots, with the parts of a name as one and the parts of an address as another."""
    for whole, order in ((_PERSON, _NAME_PARTS), (_ADDRESS, _ADDRESS_PARTS)):
        owned = defaultdict(list)
        for slot in sorted(slots, key=lambda slot: slot.name):
            if slot.role.name in order and slot.declared in (None, whole.kind):
                owned[slot.owner].append(slot)
        for owner, parts in owned.items():
            roles = {part.role.name for part in parts}
            if whole is _PERSON:
                # Beside a surname and no given name, a plain `name` is the given name.
                is_given = "given" not in roles
                parts = [p for p in parts if p.role.name != "name" or (is_given and p.name.lower() == "name")]
                is_whole = "surname" in roles and any(part.role.name in ("given", "name") for part in parts)
            else:
                is_whole = len(parts) > 1 and not roles.isdisjoint(("street", "address"))
            if not is_whole:
                continue
            parts.sort(key=lambda part: order.index(part.role.name))
            if (
                share(lambda cell: "一" <= cell[0] <= "鿿", [cell for part in parts for cell in part.cells])
                > 0.5
            ):
                chinese = (
                    "surname",
                    "given",
                    "name",
                    "street",
                    "address",
                    "house",
                    "room",
                    "middle",
                    "suffix",
                )
                parts.sort(key=lambda part: chinese.index(part.role.name))
            columns = tuple(part.name for part in parts)
            role = whole._replace(name="contact") if whole is _PERSON and "contact" in owner else whole
            kind = whole.kind if any(part.declared for part in parts) else None
            slots = [slot for slot in slots if slot.name not in columns]
            slots.append(Slot(parts[0].table, columns, role, owner, kind, max(part.weight for part in parts)))
    return slots


def useful_slots(table: Table, declared: Mapping[str, Kind], skipped: Collection[str]) -> list[Slot]:
    """The slots that help to tell what a row stands for, the lead first. `skipped` columns never do."""
    passed_over = set(map(table.find, skipped))
    every = [slot_of(table, name, declared) for name in table.columns if name not in passed_over]
    if len(table.columns) == len(every) == 1:
        return every
    filled = join_parts([slot for slot in every if slot.filled or slot.declared])
    slots = [slot for slot in filled if slot.declared or _identifies(slot)]
    # Else a table of keys and notes is compared on its notes, and one of ids and codes on its codes.
    slots = slots or [
        slot for slot in filled if slot.role.name not in ("key", "result") and slot.kind in WORDED
    ]
    slots = slots or [slot for slot in filled if slot.name.lower().endswith("code")]
    slots = slots or [
        slot for slot in every if not slot.filled and slot.role.name in _LEADS[: _LEADS.index("contact")]
    ]
    if not slots:
        text = (
            f"Cannot tell which columns of {table.source} to compare. "
            f"Name one or more with {arg('on')}. Choose from: {listing(table.columns)}."
        )
        raise TextkinError(coded("no columns", text, file=table.source))
    lead, *rest = by_lead(slots)
    if not lead.filled:
        text = f"Column {lead.name!r} of {table.source} is empty. Name another with {arg('on')}."
        warn(coded("empty column", text, file=table.source, column=lead.name))
    return [lead, *(slot for slot in rest if slot.declared or _supports(slot, lead))]


def _identifies(slot: Slot) -> bool:
    """Whether a column may say something about the thing, rather than about the row."""
    role = slot.role.name
    if role in ("result", "bookkeeping"):
        return False
    if role == "key":  # yet a column of keys may hold identity numbers or phone numbers
        return slot.kind in ("id", "phone") and not _is_running(slot)
    if role == "id":
        return slot.kind == "id"
    if role == "unknown" and slot.kind not in ("id", "phone", "date") and share(is_code, slot.cells) >= 0.9:
        return not _is_running(slot) and share(lambda cell: len(cell) >= 32, slot.cells) < 0.9
    return role != "unknown" or share(lambda cell: cell.lower() in ("true", "false"), slot.cells) < 1


def _is_running(slot: Slot) -> bool:
    """Whether each row has its own number in one series, such as A-101, A-102."""
    if slot.variety < len(slot.table) or len({re.sub(r"\d+", "0", cell) for cell in slot.cells}) > 1:
        return False
    if slot.kind not in ("id", "phone") and all(map(is_code, slot.cells)) and len(slot.table) >= _ENOUGH_ROWS:
        return not any("." in cell for cell in slot.cells)
    numbers = [int("".join(re.findall("[0-9]", cell))[-18:] or 0) for cell in slot.filled]
    return max(numbers) - min(numbers) < 2 * len(numbers)


def _supports(slot: Slot, lead: Slot) -> bool:
    """Whether a column helps beside this lead."""
    role = slot.role.name
    if role == "answer" or (slot.variety == 1 and len(slot.filled) >= _ENOUGH_ROWS):
        return False
    # A price or a plain date belongs to a product or an event, but only to a dealing with a firm or a person.
    if role in ("price", "date") or (role == "unknown" and slot.kind in ("number", "date")):
        return lead.kind in ("product", "text") or (slot.kind == "date" and not slot.table.headed)
    return True


def by_lead(slots: list[Slot]) -> list[Slot]:
    """The slots in order of their fitness to lead."""
    most = max(slot.variety for slot in slots)
    most_named = max(
        (slot.variety for slot in slots if slot.role.name in _LEADS and slot.kind != "address"), default=0
    )

    def rank(slot: Slot) -> tuple[object, ...]:
        role, kind = slot.role.name, slot.kind
        if role == "unknown" and kind in ("address", "company", "person"):
            role = "name" if kind == "person" else kind
        is_few = not slot.variety or (most >= _ENOUGH_ROWS and slot.variety < most / 10)
        is_codes = role == "unknown" and share(is_code, slot.cells) >= 0.9
        if kind in WORDED and not is_codes and (role in _LEADS or (slot.declared and kind != "text")):
            if role in ("company", "product") and slot.variety < most_named / 3:
                role = "maker"  # many rows share each value, so they are about something else
            elif role in ("title", "description", "unknown") and kind == "product":
                role = "goods"
            elif role == "name" and slot.name.strip().lower() in ("name", "名称"):
                role = "person"  # a bare `name` is that of the row itself
            place = _LEADS.index(role if role in _LEADS else "unknown")
            return is_few, 0, -slot.weight, place, -slot.variety, slot.name
        if kind in _IDENTIFYING:
            return is_few, 1, -slot.weight, _IDENTIFYING.index(kind), -slot.variety, slot.name
        return is_few, 2, kind not in WORDED, -slot.weight, -slot.variety, slot.name

    return sorted(slots, key=rank)


def pair_slots(ours: list[Slot], theirs: list[Slot]) -> list[tuple[Slot, Slot]]:
    """Pairs of slots from two tables, by the surest rule that each meets. Each list has its lead first."""
    leads = ours[0], theirs[0]

    def agree(a: Slot, b: Slot) -> bool:
        return a.kind == b.kind or (a.kind in WORDED and b.kind in WORDED and "text" in (a.kind, b.kind))

    def is_named_alike(a: Slot, b: Slot) -> bool:
        spelt = [re.sub(r"[\W_]", "", slot.name.casefold()) for slot in (a, b)]
        return spelt[0] == spelt[1] and {a.kind, b.kind} != {"person", "company"}

    def lead(a: Slot, b: Slot) -> bool:
        return a is leads[0] and b is leads[1]

    rules: list[Callable[[Slot, Slot], bool]] = [
        is_named_alike,
        lambda a, b: lead(a, b) and agree(a, b),
        lambda a, b: a.role.name == b.role.name != "unknown" and agree(a, b),
        lambda a, b: a.kind == b.kind and a.kind in ("company", "person", "address", "phone", "email"),
        lambda a, b: (
            a.kind == b.kind and (a is leads[0] or b is leads[1]) and {a.role.name, b.role.name} <= {*_LEADS}
        ),
        lambda a, b: lead(a, b) and (not pairs or (a.kind in WORDED and b.kind in WORDED)),
    ]
    pairs: list[tuple[Slot, Slot]] = []
    for rule in rules:
        for a in ours:
            b = next((b for b in theirs if rule(a, b)), None)
            if b is not None:
                pairs.append((a, b))
                ours, theirs = [s for s in ours if s is not a], [s for s in theirs if s is not b]
    return pairs
