# The lineage page is written as ordinary web files. This makes one string of them in C++.
function(bowstring_embed_lineage_page target folder)
  file(GLOB parts CONFIGURE_DEPENDS ${folder}/*)
  foreach(part IN LISTS parts)
    cmake_path(GET part FILENAME name)
    string(MAKE_C_IDENTIFIER ${name} variable)
    file(READ ${part} ${variable})
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${parts})
  # The program fills this one in.
  set(DATA "@DATA@")
  string(CONFIGURE "${page_html}" page @ONLY)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/lineage_page.cc)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "tools/lineage/formats.h"

std::string_view bowstring::lineage::PageTemplate() { return R"page(@page@)page"; }
]])
  target_sources(${target} PRIVATE ${source})
endfunction()
