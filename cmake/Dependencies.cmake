# The libraries that the engine is built on. environment.yml lists the versions that we test.

find_package(Threads REQUIRED)
find_package(Arrow 25 CONFIG REQUIRED)
find_package(ArrowCompute CONFIG REQUIRED)
find_package(Parquet CONFIG REQUIRED)
find_package(CURL REQUIRED)
find_package(expat CONFIG REQUIRED)
find_package(FastFloat CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(Iconv REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
find_package(simdjson CONFIG REQUIRED)
find_package(re2 CONFIG REQUIRED)
find_package(roaring CONFIG REQUIRED)
find_package(utf8proc CONFIG REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
# The CMake package of minizip-ng asks for the headers of every codec that it was built with.
find_path(MINIZIP_INCLUDE_DIR mz.h PATH_SUFFIXES minizip minizip-ng REQUIRED)
find_library(MINIZIP_LIBRARY NAMES minizip-ng minizip REQUIRED)

add_library(bowstring_dependencies INTERFACE)
target_include_directories(bowstring_dependencies SYSTEM INTERFACE ${XXHASH_INCLUDE_DIR}
                                                                  ${MINIZIP_INCLUDE_DIR})
target_link_libraries(
  bowstring_dependencies
  INTERFACE Arrow::arrow_shared
            ArrowCompute::arrow_compute_shared
            Parquet::parquet_shared
            CURL::libcurl
            expat::expat
            FastFloat::fast_float
            fmt::fmt
            hwy::hwy
            hwy::hwy_contrib
            Iconv::Iconv
            ${MINIZIP_LIBRARY}
            nlohmann_json::nlohmann_json
            OpenSSL::Crypto
            re2::re2
            roaring::roaring
            simdjson::simdjson
            utf8proc::utf8proc
            Threads::Threads)

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cc CONTENT "")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/precompiled.h)
file(SHA256 ${CMAKE_CURRENT_LIST_DIR}/precompiled.h precompiled_sum)
foreach(header bowstring_precompiled bowstring_precompiled_cold)
  add_library(${header} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/precompiled.cc)
  target_link_libraries(${header} PRIVATE bowstring_dependencies)
  target_precompile_headers(${header} PRIVATE ${CMAKE_CURRENT_LIST_DIR}/precompiled.h)

  # A precompiled header holds the paths of its checkout, so it must not come from ccache, and no two
  # are alike. With CCACHE_PCH_EXTSUM ccache reads a sum in its place, and clones share their objects.
  set_property(TARGET ${header} PROPERTY CXX_COMPILER_LAUNCHER "")
  foreach(extension pch gch)
    file(CONFIGURE OUTPUT CMakeFiles/${header}.dir/cmake_pch.hxx.${extension}.sum
         CONTENT "${precompiled_sum} ${Arrow_DIR} ${Arrow_VERSION}")
  endforeach()
endforeach()
bowstring_optimize_for_size(bowstring_precompiled_cold)
