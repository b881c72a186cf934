from explorer.data.kinds import conformed, unused_columns  # noqa: F401
from explorer.data.kinds.tables import with_categories_of  # noqa: F401
