"""Who is on duty. It is kept in SQL, so that every server process sees the same."""

from typing import Any

from sqlalchemy import Connection, Row, insert, or_, select, update

from im_service.desk.frames import to_inbox
from im_service.desk.ledger import Ledger
from im_service.desk.queueing import drain, loads, requeue_sessions_of
from im_service.errors import InvalidError, NotFoundError
from im_service.storage.tables.desk import staff

DEFAULT_MAX_LOAD = 5
_SILENT_NODE_MS = 20_000  # a process that has not vouched for its sockets for this long has died

Member = Row[Any]


def roster(connection: Connection, tenant: str) -> list[tuple[Member, int]]:
    """The staff, each with their load."""
    load = loads(connection, tenant)
    listed = select(staff).where(staff.c.tenant == tenant, ~staff.c.removed).order_by(staff.c.id)
    return [(member, load[member.admin_id]) for member in connection.execute(listed)]


def enrol(ledger: Ledger, admin_id: int) -> Member:
    """Their row, made if missing, with the note that they were here just now."""
    if member := seen(ledger, admin_id):
        return member
    new = insert(staff).values(
        tenant=ledger.tenant.name, admin_id=admin_id, max_load=DEFAULT_MAX_LOAD, nodes={}, seen_at=ledger.now
    )
    return ledger.connection.execute(new.returning(staff)).one()


def seen(ledger: Ledger, admin_id: int) -> Member | None:
    theirs = update(staff).where(staff.c.tenant == ledger.tenant.name, staff.c.admin_id == admin_id)
    noted = theirs.values(seen_at=ledger.now, updated_at=staff.c.updated_at)
    return ledger.connection.execute(noted.returning(staff)).first()


def connected(ledger: Ledger, admin_id: int, node: str) -> None:
    """The process `node` has a socket of theirs. It says so again every few seconds."""
    member = enrol(ledger, admin_id)
    is_online = not (member.chose_offline or member.removed)
    _change(ledger, member, nodes={**member.nodes, node: ledger.now}, is_online=is_online)


def disconnected(ledger: Ledger, admin_id: int, node: str) -> None:
    member = enrol(ledger, admin_id)
    others = {other: at for other, at in member.nodes.items() if other != node}
    _change(ledger, member, nodes=others, is_online=member.is_online and bool(others))


def choose(ledger: Ledger, admin_id: int, *, online: bool) -> None:
    member = enrol(ledger, admin_id)
    _change(ledger, member, is_online=online, chose_offline=not online, removed=member.removed and not online)


def expire(ledger: Ledger, watching_since: int) -> None:
    """Take the absent offline, and later their sessions. Time when no server ran counts against nobody."""
    timeout_ms = ledger.tenant.options.agent_timeout_seconds * 1000
    load = loads(ledger.connection, ledger.tenant.name)
    holders = [admin_id for admin_id, held in load.items() if held]
    relevant = or_(staff.c.is_online, staff.c.admin_id.in_(holders))
    gone = []
    for member in ledger.connection.execute(
        select(staff).where(staff.c.tenant == ledger.tenant.name, relevant)
    ).all():
        nodes = {node: at for node, at in member.nodes.items() if ledger.now - at < _SILENT_NODE_MS}
        is_gone = not nodes and ledger.now - max(member.seen_at, watching_since) > timeout_ms
        if is_gone or nodes != member.nodes:
            _change(ledger, member, nodes=nodes, is_online=member.is_online and bool(nodes))
        if is_gone and member.admin_id in holders:
            gone.append(member.admin_id)
    for admin_id in gone:
        requeue_sessions_of(ledger, admin_id)


def add(ledger: Ledger, admin_id: int, max_load: int) -> None:
    if any(member.admin_id == admin_id for member, _ in roster(ledger.connection, ledger.tenant.name)):
        raise InvalidError("This person is on the staff already.")
    _change(ledger, enrol(ledger, admin_id), max_load=max_load, removed=False)


def set_max_load(ledger: Ledger, row_id: int, max_load: int) -> None:
    _change(ledger, _member(ledger, row_id), max_load=max_load)


def remove(ledger: Ledger, row_id: int) -> None:
    dismiss(ledger, _member(ledger, row_id).admin_id)


def dismiss(ledger: Ledger, admin_id: int) -> None:
    _change(ledger, enrol(ledger, admin_id), removed=True, is_online=False)
    requeue_sessions_of(ledger, admin_id)


def _member(ledger: Ledger, row_id: int) -> Member:
    query = select(staff).where(staff.c.tenant == ledger.tenant.name, staff.c.id == row_id, ~staff.c.removed)
    if (member := ledger.connection.execute(query).first()) is None:
        raise NotFoundError("There is no such member of staff.")
    return member


def _change(ledger: Ledger, member: Member, **values: Any) -> None:
    ledger.connection.execute(update(staff).where(staff.c.id == member.id).values(values))
    before = {name: getattr(member, name) for name in ("is_online", "max_load", "removed")}
    after = {name: values.get(name, value) for name, value in before.items()}
    if after != before:
        ledger.tell(to_inbox(0, "staff", admin_id=member.admin_id, **{k: int(v) for k, v in after.items()}))
        if after["is_online"]:
            drain(ledger)
