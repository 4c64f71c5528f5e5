"""The session that `bowstring.sql` and the other functions of the package use."""

from bowstring._session import SessionContext

default_session = SessionContext()

sql = default_session.sql
table = default_session.table
register = default_session.register
from_arrow = default_session.from_arrow
from_dict = default_session.from_dict
from_numpy = default_session.from_numpy
from_rows = default_session.from_rows
read_csv = default_session.read_csv
read_delta = default_session.read_delta
read_excel = default_session.read_excel
read_file = default_session.read_file
read_iceberg = default_session.read_iceberg
read_ipc = default_session.read_ipc
read_json = default_session.read_json
read_parquet = default_session.read_parquet
read_xlsx = default_session.read_xlsx
