// Runs a query from C, through the ADBC driver manager.
// The argument is the driver: the path of its library, or "bowstring" to find its manifest.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <arrow-adbc/adbc_driver_manager.h>

static struct AdbcError error;

static void Check(AdbcStatusCode status) {
  if (status == ADBC_STATUS_OK) return;
  fprintf(stderr, "%.5s %s\n", error.sqlstate, error.message);
  exit(1);
}

int main(int argc, char** argv) {
  const char* driver = argc > 1 ? argv[1] : "bowstring";

  struct AdbcDatabase database = {0};
  Check(AdbcDatabaseNew(&database, &error));
  Check(AdbcDriverManagerDatabaseSetLoadFlags(&database, ADBC_LOAD_FLAG_DEFAULT, &error));
  Check(AdbcDatabaseSetOption(&database, "driver", driver, &error));
  Check(AdbcDatabaseSetOption(&database, "memory_limit", "1GiB", &error));
  Check(AdbcDatabaseInit(&database, &error));

  struct AdbcConnection connection = {0};
  Check(AdbcConnectionNew(&connection, &error));
  Check(AdbcConnectionInit(&connection, &database, &error));

  struct AdbcStatement statement = {0};
  struct ArrowArrayStream rows = {0};
  Check(AdbcStatementNew(&connection, &statement, &error));
  Check(AdbcStatementSetSqlQuery(
      &statement, "SELECT a.n FROM range(9) a(n) JOIN range(3) b(n) ON a.n = b.n", &error));
  Check(AdbcStatementExecuteQuery(&statement, &rows, NULL, &error));

  int64_t count = 0;
  struct ArrowArray batch;
  int failure;
  while ((failure = rows.get_next(&rows, &batch)) == 0 && batch.release != NULL) {
    count += batch.length;
    batch.release(&batch);
  }
  if (failure != 0) fprintf(stderr, "%s\n", rows.get_last_error(&rows));
  rows.release(&rows);

  Check(AdbcStatementRelease(&statement, &error));
  Check(AdbcConnectionRelease(&connection, &error));
  Check(AdbcDatabaseRelease(&database, &error));

  printf("%" PRId64 " rows\n", count);
  return failure == 0 && count == 3 ? 0 : 1;
}
