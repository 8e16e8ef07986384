from pensyve.models.trust import Feedback, Forget
from pensyve.models.usage import Activity, LogInjection, RecentInjections
from pensyve.models.writes import Correct, Remember


def injection(*memories, characters=100):
    return LogInjection(event="UserPromptSubmit", characters=characters, memory_ids=[m.id for m in memories])


async def test_each_day_counts_what_happened_on_it(memory, clock):
    await memory.call(Remember(entity="old", fact="From before the period."))
    clock.advance(days=1)
    first = await memory.call(Remember(entity="db", fact="The port is 5432."))
    await memory.log(injection(first, characters=70))
    await memory.log(injection(first, characters=30))
    await memory.acting(project="other").call(Remember(entity="db", fact="Another project's."))
    clock.advance(days=2)
    second = await memory.call(Correct(memory_id=first.id, content="The port is 5544."))
    await memory.call(Forget(memory_id=second.id))
    days = (await memory.call(Activity(days=3))).days
    assert [tuple(day.public().values()) for day in days] == [
        ("2026-06-02", 1, 0, 0, 2, 100),
        ("2026-06-03", 0, 0, 0, 0, 0),
        ("2026-06-04", 1, 1, 1, 0, 0),
    ]


async def test_injections_come_newest_first_without_what_was_forgotten(memory):
    kept, gone = [await memory.call(Remember(entity=fact, fact=fact)) for fact in ("kept", "gone")]
    await memory.log(injection(kept, gone))
    await memory.call(Feedback(memory_id=kept.id, relevant=False))
    await memory.log(injection(kept))
    await memory.acting(user_id="colleague").log(injection(kept))
    await memory.call(Forget(memory_id=gone.id))

    newer, older = (await memory.call(RecentInjections())).injections
    assert [shown.content for shown in older.memories] == ["kept"]
    assert older.withdrawn == 1
    assert older.dismissed == [kept.id]
    assert newer.dismissed == []
    assert (await memory.call(RecentInjections(before=newer.number))).injections == [older]
