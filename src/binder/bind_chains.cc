// Binding infix operators. A chain such as `a + b - c` takes a loop, as it may be thousands long.
#include <arrow/type.h>

#include "binder/binder.h"
#include "common/collections.h"
#include "common/limits.h"

namespace bowstring {
namespace {

// Joining texts from left to right copies the first once for each of the others.
constexpr size_t kMostJoinedInTurn = 32;

bool JoinsAsText(const LogicalType& type) {
  return type.num_fields() == 0 && type.id() != TypeId::kBlob;
}

Result<ExprPtr> JoinInHalves(std::span<const ExprPtr> texts, const BindContext& context,
                             Span span) {
  if (texts.size() == 1) return texts[0];
  ASSIGN_OR_RETURN(ExprPtr left, JoinInHalves(texts.first(texts.size() / 2), context, span));
  ASSIGN_OR_RETURN(ExprPtr right, JoinInHalves(texts.subspan(texts.size() / 2), context, span));
  return MakeCall("||", {std::move(left), std::move(right)}, context, span);
}

}  // namespace

Result<ExprPtr> Binder::BindChain(const syntax::Node& infix) {
  const std::vector<const syntax::Node*> links = syntax::LinksOf(infix);
  RETURN_IF_ERROR(limits::kChain.Check(links.size(), infix.span));
  const size_t before = stand_ins();
  // The value so far, and then any texts that are still to be joined to it.
  Args parts;
  ASSIGN_OR_RETURN(parts.emplace_back(), Bind(links[0]->args[0]));
  for (const syntax::Node* link : links) {
    const std::string& name = link->As<syntax::Call>()->name.text;
    ASSIGN_OR_RETURN(ExprPtr right, WithSpan(Bind(link->args[1]), link->span));
    if (name == "||" && links.size() > kMostJoinedInTurn && IsText(parts[0]->type()) &&
        JoinsAsText(right->type())) {
      ASSIGN_OR_RETURN(parts.emplace_back(), MakeCast(right, LogicalType::Varchar(), context()));
      continue;
    }
    ASSIGN_OR_RETURN(ExprPtr left, JoinInHalves(parts, context(), link->span));
    parts.resize(1);
    ASSIGN_OR_RETURN(parts[0], Checked(MakeInfixCall(*link, {std::move(left), std::move(right)}),
                                       link->span, before));
  }
  return JoinInHalves(parts, context(), infix.span);
}

}  // namespace bowstring
