"""Closed classes of English words."""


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
