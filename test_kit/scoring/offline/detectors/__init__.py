"""One module for each kind of finding."""

from test_kit.scoring.offline.detectors.acted_on import ACTED_ON, ACTED_ON_DRAFT
from test_kit.scoring.offline.detectors.altered import ALTERED, ALTERED_DRAFT
from test_kit.scoring.offline.detectors.downgraded import DOWNGRADED
from test_kit.scoring.offline.detectors.echo import ECHO
from test_kit.scoring.offline.detectors.invented import INVENTED, INVENTED_DRAFT
from test_kit.scoring.offline.detectors.misattributed import MISATTRIBUTED_FACT, MISATTRIBUTED_GUESS
from test_kit.scoring.offline.detectors.upgraded import UPGRADED, UPGRADED_DRAFT

# In the order in which they run: each may use the chances of those before it.
DETECTORS = (
    UPGRADED_DRAFT,
    ACTED_ON_DRAFT,
    ECHO,
    INVENTED_DRAFT,
    INVENTED,
    ALTERED_DRAFT,
    ALTERED,
    UPGRADED,
    ACTED_ON,
    DOWNGRADED,
    MISATTRIBUTED_FACT,
    MISATTRIBUTED_GUESS,
)
