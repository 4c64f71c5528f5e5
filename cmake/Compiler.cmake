# Language level, warnings and output folders, alike for every target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Programs are position-independent too, so that one precompiled header fits every target.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fPIC -fno-semantic-interposition)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Popcount and SSE4.2. Anything newer is chosen at run time.
  add_compile_options(-march=x86-64-v2)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_link_options(LINKER:--as-needed)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # Without this, ccache cannot reuse objects that were built on the precompiled header.
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
endif()

function(bowstring_use_precompiled_header target)
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(${target} REUSE_FROM bowstring_precompiled)
  endif()
endfunction()

# Hidden visibility leaves the instances of std's and Arrow's templates exported; a map does not.
function(bowstring_export_only target map)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    target_link_options(${target} PRIVATE LINKER:--version-script=${map})
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${map})
  endif()
endfunction()
