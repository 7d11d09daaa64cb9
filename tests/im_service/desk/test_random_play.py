"""Seeded random play, partly racing, against what must always hold."""

import asyncio
import random
from collections import Counter

import pytest

from tests.im_service.scenes import SESSIONS, agent, caught_up, shopper


class Screen:
    """What a client shows: a snapshot, and the frames since."""

    def __init__(self, person, is_staff):
        self.person, self.is_staff = person, is_staff
        self.sessions, self.messages = {}, []

    async def reconnect(self):
        await self.person.socket.close()
        self.apply_frames()
        after = self.messages[-1][0] if self.messages else 0
        self.person.socket = await self.person.rest.connect(sync=1, after=after)
        for session in await self.snapshot():
            self.keep(session)

    async def snapshot(self):
        return await self.person.rest.get(SESSIONS) if self.is_staff else [await self.person.session()]

    def keep(self, session):
        if session["updated_at"] >= self.sessions.get(session["id"], session)["updated_at"]:
            self.sessions[session["id"]] = session

    def apply_frames(self):
        for frame in self.person.socket.unread:
            if frame["type"] == "session":
                self.keep(frame["payload"])
            elif frame["type"] == "msg":
                self.messages.append((int(frame["payload"]["msg_id"]), frame["payload"]["content"]))
        self.person.socket.unread.clear()


def move(rng, screen, sessions):
    rest = screen.person.rest
    if rng.random() < 0.12:
        return screen.reconnect()
    if not screen.is_staff:
        if rng.random() < 0.5:
            return rest.post("/api/v1/im/to-human")
        return rest.post("/api/v1/im/messages", {"content": f"refund {rng.random()}?"})
    if rng.random() < 0.15:
        return rest.post("/admin/api/im/staff/online", {"online": rng.random() < 0.6})
    action = rng.choice(
        ["accept", "reply", "reply", "transfer", "transfer", "close", "hand-back", "take-over"]
    )
    body = {"content": str(rng.random()), "to_staff_id": rng.randint(1, 3)}
    return refused_or_done(rest.code("POST", f"{SESSIONS}/{rng.choice(sessions)['id']}/{action}", json=body))


async def refused_or_done(code):
    assert await code in (0, 400, 403)


def queue_of(sessions):
    return sorted((s for s in sessions if s["status"] == 1), key=lambda session: session["queue_position"])


@pytest.mark.parametrize("seed", [1, 2])
async def test_the_desk_stays_consistent(scripted, live, on_both_databases, seed):
    rng, root = random.Random(seed), await live.staff(99, ["im:view", "im:staff:manage"])
    screens = [Screen(await agent(live, number, max_load=1), True) for number in (1, 2, 3)]
    screens += [Screen(await shopper(live, number), False) for number in range(1, 8)]
    for screen in screens:
        await screen.reconnect()
    sessions, longest_queue = await root.get(SESSIONS), 0

    for _ in range(60):
        waited = [session["id"] for session in queue_of(sessions)]
        unclosed = [session for session in sessions if session["status"] < 3] or sessions
        await asyncio.gather(
            *(move(rng, screen, unclosed) for screen in rng.sample(screens, rng.randint(1, 5)))
        )
        await caught_up(*(screen.person for screen in screens))

        sessions, staff = await root.get(SESSIONS), await root.get("/admin/api/im/staff")
        queue = queue_of(sessions)
        held = Counter(s["staff_id"] for s in sessions if s["status"] == 2 and s["mode"] == "human")
        assert max(Counter(s["user_id"] for s in sessions if s["status"] < 3).values(), default=0) <= 1
        assert held == Counter({member["admin_id"]: member["current_load"] for member in staff})
        assert [session["queue_position"] for session in queue] == list(range(1, len(queue) + 1))
        still = [session["id"] for session in queue if session["id"] in waited]
        assert still == [each for each in waited if each in still] == [s["id"] for s in queue[: len(still)]]
        assert not queue or not [m for m in staff if m["is_online"] and m["current_load"] < m["max_load"]]
        longest_queue = max(longest_queue, len(queue))

    for screen in screens[3:]:
        await screen.person.rest.post("/api/v1/im/to-human")  # so that no answer is still to come
        await screen.snapshot()  # which notes the visitor's address in a new session
    transcripts = {}
    for session in await root.get(SESSIONS):
        page = await root.get(f"{SESSIONS}/{session['id']}/messages", size=100)
        transcripts.setdefault(session["user_id"], []).extend((m["id"], m["content"]) for m in page["list"])
    await caught_up(*(screen.person for screen in screens))
    assert longest_queue >= 2
    for number, screen in enumerate(screens, start=-2):
        screen.apply_frames()
        theirs = transcripts.values() if screen.is_staff else [transcripts[number]]
        assert screen.messages == sorted(message for transcript in theirs for message in transcript)
        assert all(screen.sessions[fresh["id"]] == fresh for fresh in await screen.snapshot())
