"""A dbt-duckdb plugin that gives models the mining functions. In profiles.yml: plugins: [{module: sqlmine.dbt}]"""

from duckdb import DuckDBPyConnection

import sqlmine
from sqlmine.errors import MissingExtraError

try:
    from dbt.adapters.duckdb.plugins import BasePlugin
except ImportError as error:
    raise MissingExtraError("The dbt plugin", "dbt") from error


class Plugin(BasePlugin):
    def configure_connection(self, conn: DuckDBPyConnection) -> None:
        sqlmine.register(conn)

    def configure_cursor(self, cursor: DuckDBPyConnection) -> None:
        # Each model runs on a new cursor, which lacks the connection's temporary macros.
        sqlmine.register(cursor)
