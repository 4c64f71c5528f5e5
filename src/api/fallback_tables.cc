// Tables that the program supplies for names that the session lacks.
#include "api/frame_state.h"
#include "runtime/extension.h"

namespace bowstring {
namespace {

std::shared_ptr<const FallbackFinder> FinderOf(FallbackTables find) {
  if (!find) return nullptr;
  return std::make_shared<const FallbackFinder>(
      [find = std::move(find)](const std::string& name) -> Result<std::optional<BoundQuery>> {
        ASSIGN_OR_RETURN(
            const std::optional<DataFrame> frame,
            CallExtension("the lookup of " + Quoted(name), [&] { return find(name); }));
        if (!frame) return std::nullopt;
        const FrameState& state = PrivateAccess::StateOf(*frame);
        RETURN_IF_ERROR(state.CheckHasResult());
        return std::optional(state.query);
      });
}

}  // namespace

SessionContext SessionContext::WithFallbackTables(FallbackTables find) const {
  return SessionContext(session_->WithFallback(FinderOf(std::move(find))));
}

PreparedStatement PreparedStatement::WithFallbackTables(FallbackTables find) const {
  return {session_->WithFallback(FinderOf(std::move(find))), impl_};
}

}  // namespace bowstring
