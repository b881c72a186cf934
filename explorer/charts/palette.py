from explorer.core.palette import *  # noqa: F403
