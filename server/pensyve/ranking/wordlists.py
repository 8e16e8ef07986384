"""Closed classes of English words."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP_WORDS = _words("""
    a about above after again against all also am an and any are arent as at be because been before being below between
    both but by can cannot cant could couldnt did didnt do does doesnt doing dont down during each either else ever few
    for from further had hadnt has hasnt have havent having he her here hers herself him himself his how hows i if im
    in into is isnt it its itself ive just may me might more most much must my myself no nor not of off on once only or
    other our ours ourselves out over own same shall she should shouldnt so some such than that thats the their theirs
    them themselves then there theres these they this those through to too under until up upon us very was wasnt we
    were werent what whats when where wheres whether which while who whom whose why will with wont would wouldnt you
    your yours yourself yourselves
""")
