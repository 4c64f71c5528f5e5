// The private half of the Python package.
#include <bowstring/version.h>

#include "bindings.h"
#include "job.h"

NB_MODULE(_native, module) {  // NOLINT
  namespace python = bowstring::python;
  // A function that refers to its own session keeps both until the process ends.
  nanobind::set_leak_warnings(false);
  module.attr("version") = python::Text(bowstring::Version());
  python::Job::Install();
  python::BindExpr(module);
  python::BindFrame(module);
  python::BindRows(module);
  python::BindTextArray(module);
  python::BindSession(module);
  python::BindStages(module);
}
