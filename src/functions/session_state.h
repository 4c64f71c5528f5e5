// What a statement sees of its session. It does not change while the statement is bound.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "bowstring/diagnostic.h"
#include "bowstring/options.h"
#include "vector/value.h"

namespace bowstring {

// The binder's, which functions carry but do not look into.
class Definitions;

// By their case-folded names.
using Variables = std::map<std::string, Value>;

struct SessionState {
  SessionOptions options{};
  // Each of these may be null.
  std::shared_ptr<const Variables> variables{};
  std::shared_ptr<const Definitions> definitions{};
  // The SQL that is being run, and the statement's place in it.
  std::shared_ptr<const std::string> script{};
  Span statement{};
};

}  // namespace bowstring
