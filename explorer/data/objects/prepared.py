from explorer.data.recipes.preparation import *  # noqa: F403
