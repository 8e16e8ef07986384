from pensyve.cli.output import print_json, say
from pensyve.cli.running import AsJson, ask
from pensyve.models.trust import Consolidate
from pensyve.models.upkeep import Extract


def command(as_json: AsJson = False) -> None:
    """Promote what recurs across episodes, and archive old turns. The server does this daily."""
    extracted = ask(Extract, retry=True)
    reply = ask(Consolidate)
    if as_json:
        print_json(reply)
        return
    if extracted.episodes:
        say(f"Extracted {extracted.memories} memories from {extracted.episodes} episodes, for review.")
    say(f"Promoted {reply.promoted}, decayed {reply.decayed}, archived {reply.archived}.")
    if reply.promoted:
        say("What was promoted waits for `pensyve review`.")
