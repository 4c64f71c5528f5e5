// The driver's entry points, and the table of functions that they fill.
#include <cstring>
#include <string>
#include <tuple>

#include <arrow-adbc/adbc.h>
#include <bowstring/export.h>

#include "handles.h"
#include "results.h"

namespace bowstring::adbc {
namespace {

constexpr char kTransactions[] = "transactions";
constexpr char kPartitions[] = "partitioned results";
constexpr char kStatistics[] = "statistics";
constexpr char kSubstrait[] = "Substrait plans";

// Stands for any function of the table, as the last argument of each is the error.
template <const char* Feature, typename... Arguments>
AdbcStatusCode Unsupported(Arguments... arguments) noexcept {
  return Guard(std::get<AdbcError*>(std::tuple(arguments...)), [] {
    return Failure(ErrorCode::kNotSupported, std::string(Feature) + " are not supported");
  });
}

AdbcStatusCode InitConnection(AdbcConnection* connection, AdbcDatabase* database,
                              AdbcError* error) noexcept {
  return With(connection, error, [&](Connection& object) {
    ARROW_ASSIGN_OR_RAISE(const Database* opened, Open(database));
    return object.Init(*opened);
  });
}

AdbcStatusCode NewStatement(AdbcConnection* connection, AdbcStatement* statement,
                            AdbcError* error) noexcept {
  return With(connection, error, [&](const Connection& object) {
    ARROW_ASSIGN_OR_RAISE(const SessionContext session, object.session());
    return Make(statement, session);
  });
}

AdbcStatusCode ReleaseDriver(AdbcDriver*, AdbcError*) noexcept { return ADBC_STATUS_OK; }

constexpr AdbcDriver kDriver = {
    .release = ReleaseDriver,
    .DatabaseInit = Forward<&Database::Init>::Call,
    .DatabaseNew = New,
    .DatabaseSetOption = SetText,
    .DatabaseRelease = Release,
    .ConnectionCommit = Unsupported<kTransactions>,
    .ConnectionGetInfo = Forward<&Connection::GetInfo>::Call,
    .ConnectionGetObjects = Forward<&Connection::GetObjects>::Call,
    .ConnectionGetTableSchema = Forward<&Connection::GetTableSchema>::Call,
    .ConnectionGetTableTypes = Forward<&Connection::GetTableTypes>::Call,
    .ConnectionInit = InitConnection,
    .ConnectionNew = New,
    .ConnectionSetOption = SetText,
    .ConnectionReadPartition = Unsupported<kPartitions>,
    .ConnectionRelease = Release,
    .ConnectionRollback = Unsupported<kTransactions>,
    .StatementBind = Forward<&Statement::Bind>::Call,
    .StatementBindStream = Forward<&Statement::BindStream>::Call,
    .StatementExecuteQuery = Forward<&Statement::ExecuteQuery>::Call,
    .StatementExecutePartitions = Unsupported<kPartitions>,
    .StatementGetParameterSchema = Forward<&Statement::GetParameterSchema>::Call,
    .StatementNew = NewStatement,
    .StatementPrepare = Forward<&Statement::Prepare>::Call,
    .StatementRelease = Release,
    .StatementSetOption = SetText,
    .StatementSetSqlQuery = Forward<&Statement::SetSqlQuery>::Call,
    .StatementSetSubstraitPlan = Unsupported<kSubstrait>,

    // Since ADBC 1.1.
    .ErrorGetDetailCount = ErrorDetailCount,
    .ErrorGetDetail = ErrorDetail,
    .ErrorFromArrayStream = ErrorFromStream,
    .DatabaseGetOption = GetText,
    .DatabaseGetOptionBytes = GetBytes,
    .DatabaseGetOptionDouble = GetNumber,
    .DatabaseGetOptionInt = GetNumber,
    .DatabaseSetOptionBytes = SetBytes,
    .DatabaseSetOptionDouble = SetNumber,
    .DatabaseSetOptionInt = SetNumber,
    .ConnectionCancel = Forward<&Connection::Cancel>::Call,
    .ConnectionGetOption = GetText,
    .ConnectionGetOptionBytes = GetBytes,
    .ConnectionGetOptionDouble = GetNumber,
    .ConnectionGetOptionInt = GetNumber,
    .ConnectionGetStatistics = Unsupported<kStatistics>,
    .ConnectionGetStatisticNames = Unsupported<kStatistics>,
    .ConnectionSetOptionBytes = SetBytes,
    .ConnectionSetOptionDouble = SetNumber,
    .ConnectionSetOptionInt = SetNumber,
    .StatementCancel = Forward<&Statement::Cancel>::Call,
    .StatementExecuteSchema = Forward<&Statement::ExecuteSchema>::Call,
    .StatementGetOption = GetText,
    .StatementGetOptionBytes = GetBytes,
    .StatementGetOptionDouble = GetNumber,
    .StatementGetOptionInt = GetNumber,
    .StatementSetOptionBytes = SetBytes,
    .StatementSetOptionDouble = SetNumber,
    .StatementSetOptionInt = SetNumber,
};

arrow::Status FillTable(int version, void* driver) {
  if (version != ADBC_VERSION_1_0_0 && version != ADBC_VERSION_1_1_0)
    return Failure(ErrorCode::kNotSupported, "the driver speaks ADBC 1.0.0 and 1.1.0");
  ARROW_RETURN_NOT_OK(NotNull(driver, "driver"));
  // The table of an older caller is shorter.
  std::memcpy(driver, &kDriver,
              version == ADBC_VERSION_1_0_0 ? ADBC_DRIVER_1_0_0_SIZE : ADBC_DRIVER_1_1_0_SIZE);
  return arrow::Status::OK();
}

}  // namespace
}  // namespace bowstring::adbc

extern "C" BOWSTRING_API AdbcStatusCode AdbcDriverBowstringInit(int version, void* driver,
                                                                AdbcError* error) {
  return bowstring::adbc::Guard(error, [&] { return bowstring::adbc::FillTable(version, driver); });
}

extern "C" BOWSTRING_API AdbcStatusCode AdbcDriverInit(int version, void* driver,
                                                       AdbcError* error) {
  return AdbcDriverBowstringInit(version, driver, error);
}
