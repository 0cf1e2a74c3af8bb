"""What ends a path besides a failed request."""

from robots.client.errors import RowError, ScriptError, Timeout


class StepLimit(ScriptError):
    kind = "step_limit"


class MissingValue(ScriptError):
    """A `$value` names something that the robot does not know."""


class PartnerLeft(RowError):
    """A party member failed or left. Its own failure is the one in the error rate."""

    kind = "party"
    about_server = False


class PartnerLate(Timeout):
    """What a party member waited for did not come, because of its partners."""

    kind = "party"
    about_server = False


class Abandon(BaseException):
    """Ends a path whose Python keeps catching the loss of its connection and trying again."""


class Retire(BaseException):
    """The run is ending. Not an Exception, so that a user's `except Exception` lets it through."""
