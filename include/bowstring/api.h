/// \file
/// \brief The whole public API of bowstring.
///
///     bowstring::SessionContext ctx;
///     ARROW_RETURN_NOT_OK(ctx.RegisterTable("t1", table1));
///     ARROW_RETURN_NOT_OK(ctx.RegisterFile("t2", "t2.parquet"));
///     ARROW_ASSIGN_OR_RAISE(
///         auto result, ctx.Sql("SELECT t1.id, t2.name FROM t1 JOIN t2 USING (id)").Collect());
#pragma once

// IWYU pragma: begin_exports
#include <arrow/record_batch.h>
#include <arrow/table.h>

#include "bowstring/checker.h"
#include "bowstring/completion.h"
#include "bowstring/data_frame.h"
#include "bowstring/diagnostic.h"
#include "bowstring/expr.h"
#include "bowstring/file_options.h"
#include "bowstring/format.h"
#include "bowstring/functions.h"
#include "bowstring/join_type.h"
#include "bowstring/lineage.h"
#include "bowstring/logical_plan.h"
#include "bowstring/logical_plan_builder.h"
#include "bowstring/options.h"
#include "bowstring/parameters.h"
#include "bowstring/project.h"
#include "bowstring/project_lineage.h"
#include "bowstring/reports.h"
#include "bowstring/secrets.h"
#include "bowstring/selector.h"
#include "bowstring/session_context.h"
#include "bowstring/sql_schema.h"
#include "bowstring/stages.h"
#include "bowstring/step_options.h"
#include "bowstring/table_provider.h"
#include "bowstring/version.h"
// IWYU pragma: end_exports
