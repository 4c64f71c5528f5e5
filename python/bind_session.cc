#include <algorithm>
#include <variant>

#include <bowstring/api.h>
#include <nanobind/stl/variant.h>

#include "bindings.h"
#include "extensions.h"
#include "job.h"
#include "parameters.h"
#include "result_rows.h"

namespace bowstring::python {
namespace {

using Name = const std::string&;
using Stop = const arrow::StopToken&;

// A reader that the first query over it uses up.
struct OneShot {
  ReaderPtr reader;
};

// Arrow data that can be read again and again.
struct Table {
  TablePtr table;
};

// `overload` is the code, the arguments' types and the result's.
template <typename Function>
Function WithSignature(nb::handle overload, bool takes_nulls) {
  Function function{.result_type = ImportType(nb::object(overload[2])), .takes_nulls = takes_nulls};
  for (const nb::handle type : nb::object(overload[1]))
    function.argument_types.push_back(ImportType(type));
  return function;
}

// `variables` is a Variables of _variables.py.
FallbackTables TablesOf(nb::object variables) {
  return [find = Share(std::move(variables))](const std::string& name) {
    return FromPython([&] {
      return nb::cast<std::optional<DataFrame>>(Invoke(find, nb::make_tuple(Text(name))));
    });
  };
}

// Calls `body` with a copy of the session that Ctrl-C stops.
template <typename Body>
auto Run(const SessionContext& session, Body body) {
  return Interruptible(
      [session, body = std::move(body)](Stop stop) { return body(session.WithStopToken(stop)); });
}

DataFrame Open(const SessionContext& session, const TablePtr& table) {
  return session.FromArrow(table);
}
DataFrame Open(const SessionContext& session, const ReaderPtr& reader) {
  return session.FromArrow(reader);
}
DataFrame Open(const SessionContext& session, const std::shared_ptr<TableProvider>& provider) {
  return session.FromProvider(provider);
}

template <typename Source, typename Content>
void BindSource(nb::class_<SessionContext>& session, Content Source::* content) {
  session
      .def("open",
           [content](const SessionContext& self, const Source& source) {
             return WithoutGil([&] { return Open(self, source.*content); });
           })
      .def("register", [content](SessionContext& self, Name name, const Source& source) {
        WithoutGil([&] { return self.RegisterTable(name, source.*content); });
      });
}

void BindSources(nb::module_& module, nb::class_<SessionContext>& session) {
  nb::class_<Provider>(module, "Provider")
      .def(
          "__init__",
          [](Provider* self, nb::handle schema, nb::object scan, std::optional<int64_t> rows) {
            new (self) Provider{MakeProvider(schema, std::move(scan), rows)};
          },
          nb::arg(), nb::arg(), nb::arg().none());
  nb::class_<Table>(module, "Table")
      .def("__init__", [](Table* self, nb::handle table) { new (self) Table{ImportTable(table)}; })
      .def("provider",
           [](const Table& self) { return Provider{TableProvider::FromArrow(self.table)}; });
  nb::class_<OneShot>(module, "OneShot")
      .def("__init__", [](OneShot* self, nb::handle schema, nb::object next) {
        new (self) OneShot{MakeReader(schema, std::move(next))};
      });
  BindSource(session, &Provider::table);
  BindSource(session, &Table::table);
  BindSource(session, &OneShot::reader);

  session
      .def("adopt",
           [](const SessionContext& self, const DataFrame& frame) {
             return WithoutGil([&, plan = Checked(frame.plan())] { return self.FromPlan(plan); });
           })
      .def("read",
           [](const SessionContext& self, const std::vector<nb::bytes>& given,
              const Options& options) {
             Names paths;
             for (const nb::bytes& path : given) paths.push_back(ImportPath(path));
             return Run(self, [paths, options](const SessionContext& stoppable) {
               return stoppable.ReadFiles(paths, ImportOptions(options));
             });
           })
      .def("attach",
           [](const SessionContext& self, const nb::bytes& path, Name name, bool read_only) {
             Run(self, [name, folder = ImportPath(path), read_only](SessionContext stoppable) {
               return stoppable.Attach(folder, name, read_only);
             });
           })
      .def("register_file", [](const SessionContext& self, Name name, const nb::bytes& path,
                               const Options& options) {
        Run(self, [name, source = ImportPath(path), options](SessionContext stoppable) {
          return stoppable.RegisterFile(name, source, ImportOptions(options));
        });
      });
}

void BindExtensions(nb::class_<SessionContext>& session) {
  session
      .def("register_function",
           [](SessionContext& self, Name name, const nb::list& given, bool takes_nulls,
              bool is_volatile) {
             std::vector<ScalarFunction> overloads;
             for (const nb::handle overload : given) {
               overloads.push_back(WithSignature<ScalarFunction>(overload, takes_nulls));
               overloads.back().evaluate = MakeEvaluate(overload[0]);
               overloads.back().is_volatile = is_volatile;
             }
             WithoutGil([&] { return self.RegisterFunctionOverloads(name, overloads); });
           })
      .def("register_aggregate",
           [](SessionContext& self, Name name, const nb::list& given, bool takes_nulls) {
             std::vector<AggregateFunction> overloads;
             for (const nb::handle overload : given) {
               overloads.push_back(WithSignature<AggregateFunction>(overload, takes_nulls));
               overloads.back().make_state = MakeStateFactory(overload[0]);
             }
             WithoutGil([&] { return self.RegisterAggregateOverloads(name, overloads); });
           })
      .def("register_table_function",
           [](SessionContext& self, Name name, nb::object open) {
             const TableFunction function = MakeTableFunction(std::move(open));
             WithoutGil([&] { return self.RegisterTableFunction(name, function); });
           })
      .def("register_catalog",
           [](SessionContext& self, Name name, nb::object find, nb::object list) {
             const auto catalog = MakeCatalog(std::move(find), std::move(list));
             WithoutGil([&] { return self.RegisterCatalog(name, catalog); });
           });
}

// A script is a str, and a path is bytes.
using ScriptOrPath = std::variant<std::string, nb::bytes>;

// Calls `tool` with a project that Ctrl-C stops.
template <typename Tool>
auto RunTool(const SessionContext& session, const ScriptOrPath& given, nb::object variables,
             Tool tool) {
  const auto* path = std::get_if<nb::bytes>(&given);
  return Run(session.WithFallbackTables(TablesOf(std::move(variables))),
             [tool = std::move(tool), is_path = path != nullptr,
              text = path != nullptr ? ImportPath(*path) : std::get<std::string>(given)](
                 const SessionContext& stoppable) -> std::invoke_result_t<Tool, Project&> {
               Project project(stoppable);
               if (is_path) ARROW_RETURN_NOT_OK(project.AddPath(text));
               if (!is_path) project.AddText(text);
               return tool(project);
             });
}

// Fails if the script is not all that has been edited.
arrow::Result<std::string> ScriptAlone(const Project& project) {
  std::vector<Project::Source> sources = project.sources();
  if (std::none_of(sources.begin() + 1, sources.end(), std::mem_fn(&Project::Source::is_edited)))
    return std::move(sources[0].text);
  return Diagnostic{.code = ErrorCode::kNotSupported,
                    .message = "a file that the script reads would have to change too",
                    .hint = "use the shell's --rename"}
      .ToStatus();
}

void BindProjectTools(nb::class_<SessionContext>& session) {
  session
      .def("check_files",
           [](const SessionContext& self, const ScriptOrPath& path, nb::object variables) {
             return ErrorsOf(RunTool(self, path, std::move(variables),
                                     [](Project& project) { return project.Check(); }));
           })
      .def("impact",
           [](const SessionContext& self, const ScriptOrPath& sql, Name change,
              nb::object variables) {
             return ErrorsOf(RunTool(self, sql, std::move(variables), [change](Project& project) {
               return project.Impact(change);
             }));
           })
      .def("lineage",
           [](const SessionContext& self, const ScriptOrPath& sql, bool with_indirect,
              nb::object variables) {
             const auto scope = with_indirect ? LineageScope::kWithIndirect : LineageScope::kDirect;
             return SourcesByName(
                 RunTool(self, sql, std::move(variables),
                         [scope](Project& project) { return project.Lineage(scope); }));
           })
      .def("lineage_as",
           [](const SessionContext& self, const ScriptOrPath& sql, Name format,
              nb::object variables) {
             return Text(RunTool(self, sql, std::move(variables),
                                 [format](Project& project) -> arrow::Result<std::string> {
                                   ARROW_ASSIGN_OR_RAISE(const auto parsed,
                                                         ParseLineageFormat(format));
                                   return project.Lineage(parsed);
                                 }));
           })
      .def("rename", [](const SessionContext& self, const ScriptOrPath& script, Name old_name,
                        Name new_name, nb::object variables) {
        return Text(RunTool(self, script, std::move(variables),
                            [old_name, new_name](Project& project) -> arrow::Result<std::string> {
                              ARROW_RETURN_NOT_OK(project.Rename(old_name, new_name));
                              return ScriptAlone(project);
                            }));
      });
}

}  // namespace

void BindSession(nb::module_& module) {
  nb::class_<PreparedStatement>(module, "Prepared")
      .def("parameter_names", &PreparedStatement::parameter_names)
      .def("run",
           [](const PreparedStatement& self, const nb::list& positional, const nb::dict& named,
              nb::object variables, bool streams) {
             return RunForCursor(self.WithFallbackTables(TablesOf(std::move(variables))),
                                 ImportParameters(positional, named), streams);
           })
      .def("run_many",
           [](const PreparedStatement& self, nb::object next_set, nb::object variables) {
             const auto sets = std::make_shared<std::vector<Parameters>>(
                 ImportParameterSets(std::move(next_set)));
             const auto statement = self.WithFallbackTables(TablesOf(std::move(variables)));
             return Interruptible([statement, sets](Stop stop) {
               return statement.WithStopToken(stop).ExecuteMany(*sets);
             });
           })
      .def("execute", [](const PreparedStatement& self, const nb::list& positional,
                         const nb::dict& named, nb::object variables) {
        return Interruptible([statement = self.WithFallbackTables(TablesOf(std::move(variables))),
                              values = ImportParameters(positional, named)](Stop stop) {
          return statement.WithStopToken(stop).Execute(values);
        });
      });

  nb::class_<SessionContext> session(module, "Session");
  session.def(nb::init<>())
      .def("set", [](SessionContext& self, Name name,
                     Name value) { WithoutGil([&] { return self.Set(name, value); }); })
      .def("prepare", [](const SessionContext& self,
                         Name sql) { return WithoutGil([&] { return self.Prepare(sql); }); })
      .def("table",
           [](const SessionContext& self, Name name, nb::object variables) {
             return Run(self.WithFallbackTables(TablesOf(std::move(variables))),
                        [name](const SessionContext& stoppable) { return stoppable.Table(name); });
           })
      .def("check",
           [](const SessionContext& self, Name script, nb::object variables) {
             return ErrorsOf(Run(self.WithFallbackTables(TablesOf(std::move(variables))),
                                 [script](const SessionContext& stoppable) {
                                   return arrow::Result<std::vector<Diagnostic>>(
                                       Checker(stoppable).Check(script));
                                 }));
           })
      .def("qualify",
           [](const SessionContext& self, Name script, nb::object variables) {
             return Text(Run(self.WithFallbackTables(TablesOf(std::move(variables))),
                             [script](const SessionContext& stoppable) {
                               return Checker(stoppable).Qualify(script);
                             }));
           })
      .def("deregister", [](SessionContext& self,
                            Name name) { WithoutGil([&] { return self.Deregister(name); }); })
      .def("progress", &SessionContext::Progress)
      .def("new_connection", &SessionContext::NewConnection)
      .def("change_count", &SessionContext::change_count)
      .def("interrupt", &SessionContext::Interrupt);
  BindSources(module, session);
  BindProjectTools(session);
  BindExtensions(session);
}

}  // namespace bowstring::python
