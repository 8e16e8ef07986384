import pytest

from pensyve.models.reads import Recall
from pensyve.models.writes import Remember

CASES = [
    ("Сертификаты обновляются каждую весну", "кто обновил сертификат"),
    ("Kopie zapasowe są szyfrowane kluczem zespołu", "zespół szyfruje kopię"),
    ("Οι παραγγελίες ακυρώνονται αυτόματα", "ακύρωση παραγγελίας"),
]


@pytest.mark.parametrize(("fact", "query"), CASES, ids=["russian", "polish", "greek"])
async def test_another_form_of_a_word_finds_the_memory(memory, fact, query):
    for other, _ in CASES:
        await memory.call(Remember(entity="ops", fact=other))
    [best, *_] = (await memory.call(Recall(query=query, explain=True))).memories
    assert best.content == fact
    assert "lexical" in best.explain["arms"]
