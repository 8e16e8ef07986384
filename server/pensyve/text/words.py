"""Closed classes of English words, and the words of a text that carry its subject."""

import re

from pensyve.text.patterns import regex


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP_WORDS = _words("""
    a about above after again against ah all also am an and any are arent as at be because been before being below
    between both btw but by can cannot cant could couldnt did didnt do does doesnt doing dont down during each either
    else ever few for from further had hadnt has hasnt have havent having he her here hers herself hey hi him himself
    his hm hmm how hows huh i if im in into is isnt it its itself ive just lets lol may me might more most much must
    my myself nah no nope nor not of off oh ok okay on once only or other our ours ourselves out over own please pls
    plz same shall she should shouldnt so some such than thanks that thats the their theirs them themselves then there
    theres these they this those through thx to too u um under until up upon ur us very was wasnt we were werent what
    whats when where wheres whether which while who whom whose why will with wont would wouldnt yeah yep yes you your
    yours yourself yourselves yup
""")

ROUTINE_WORDS = _words("""
    accept actually add agree ahead already alright amend anything anyway apply approach approve ask attempt awesome
    back bad best better bit branch brb break build bye call cancel carry change check cheers clean clear code commit
    confirm continue cool correct current decide delete detail diff different done drop earlier edit end enough error
    everything exactly excellent explain fail fair far file fine finish first fix follow forget format found get give
    go going good got great guess happen hello help hold idea ignore implement instead issue item job keep kind know
    last later leave left less let lgtm like line lint list little look looks love made main make matter maybe mean
    meant meh merge message mind minute mm moment morning move need never nevermind new next nice night nothing now
    number ok old one oops open option output part pass pause perfect pick plan point pr previous problem proceed
    progress pull push put quick quickly quite read ready really recap redo remove repeat rerun rest result resume
    retry revert review right run save say sec second see seem sense ship short shorter show simpler skip something
    sorry sound stage start status step still stop stuff suggest summarise summarize summary sure take task tell test
    thank thing think third three time tldr today tomorrow tonight try two ugh understand undo update use version wait
    want way well whatever work wow write wrong yet
""")
"""The words of steering an agent. A prompt with no others says nothing of any subject."""


ROLES = _words("user assistant agent system human tool")
"""Speakers whose name in a query is no reference to them."""


# Words that carry no subject: grammar, courtesies, and the ways of saying "go on" and "done".
_FILLER = _words("""
    a about above again ahead all alright already also am an and any anything are as at awesome back be been
    before both but by bye can can't carry cheers continue cool correct could did didn't do does doing don't done
    else excellent fine first for forward from get go going good got great had happy has have hello help here hey
    hi hm hmm how i i'd i'll i'm i've if in indeed is isn't it it's its just keep know later let let's lets lgtm
    like look looks lol lot makes me mind more morning much my need never next nice no nope not noted now of oh ok
    okay on once one or our out perfect please pls problem proceed ready really remember resume retry right said
    second see sense should so sorry sounds still stop sure thank thanks that that's the them then there these
    they thing things think this those thx to today too try ty understood up us very wait want was we we'll we're
    welcome well were what what's when will with work worked working works would wow y yeah yep yes you you're
    your yup
""")

# Words of any day's work on any project.
_EVERYDAY = _words("""
    add added branch broken build change changed changes check code commit committed error errors explain fail
    failed failing fails file files finish finished fix fixed green issue list make merge open pass passed passes
    passing pr push pushed ran rerun revert run show start step task test tests undo update updated use
""")

_WORD = regex(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|\w+(?:['’.-]\w+)*")
_UNDOING = regex(
    r"\b(?:revert(?:ed|ing)?|undo|undid|undone|rollback|restored|discard(?:ed)?|scrap(?:ped)?"
    r"|(?:roll|put|change|switch|take|back)\w{0,3} (?:(?:it|that|this|them) )?(?:all )?(?:back|out)"
    r"|(?:reset|restore|remove|delete|drop) (?:it|that|this|them))\b",
    re.IGNORECASE,
)
_LONGEST_UNDOING = 120
_SUFFIX = regex(r"(?<=\w{2})(?:e?s|ed|ing|e)$")


def content_words(text: str) -> list[str]:
    """The words that say what a text is about, in lower case."""
    return [word for word in _WORD.findall(text.lower().replace("’", "'")) if word not in _FILLER]


def is_substantive(text: str) -> bool:
    """False for chatter such as "ok, go ahead" or "run the tests", which means nothing in another conversation."""
    words = set(content_words(text))
    specific = words - _EVERYDAY
    return len(specific) >= 2 or (len(words) >= 3 and bool(specific))


def undoes(text: str) -> bool:
    """Whether a short turn takes work back, as "revert that" and "Rolled back." do."""
    return len(text) <= _LONGEST_UNDOING and bool(_UNDOING.search(text))


def without_suffix(word: str) -> str:
    """A lighter stem than an index term's, which keeps "general" apart from "generate"."""
    return _SUFFIX.sub("", word)
