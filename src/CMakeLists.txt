# One library a layer, and the shared library that holds them all.

add_library(bowstring SHARED ${PROJECT_BINARY_DIR}/precompiled.cc)
add_library(Bowstring::bowstring ALIAS bowstring)

# scripts/layers.py reads the calls below to check the includes. No row passes through the code of
# a COLD layer one at a time, and no name of a project that is checked.
function(bowstring_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "COLD;BY_FOLDER" "" USES)
  list(TRANSFORM layer_USES PREPEND bowstring_)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cc)
  add_library(bowstring_${name} STATIC ${sources})
  target_include_directories(bowstring_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include
                                                      ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(bowstring_${name} PUBLIC ${layer_USES} bowstring_dependencies)
  if(layer_COLD)
    bowstring_use_precompiled_header(bowstring_${name} COLD)
  else()
    bowstring_use_precompiled_header(bowstring_${name})
  endif()
  if(layer_BY_FOLDER)
    bowstring_unity_build(bowstring_${name} BY_FOLDER)
  else()
    bowstring_unity_build(bowstring_${name})
  endif()
  target_sources(bowstring PRIVATE $<TARGET_OBJECTS:bowstring_${name}>)
endfunction()

bowstring_layer(common)
bowstring_layer(types USES common)
bowstring_layer(runtime USES common)
bowstring_layer(vector USES types runtime)
bowstring_layer(functions BY_FOLDER USES vector)
bowstring_layer(syntax USES functions)
bowstring_layer(plan USES syntax)
bowstring_layer(eval USES plan)
bowstring_layer(binder USES eval)
bowstring_layer(sql USES binder)
bowstring_layer(optimizer COLD USES eval)
bowstring_layer(execution USES eval)
bowstring_layer(io COLD BY_FOLDER USES runtime)
bowstring_layer(formats USES io eval)
bowstring_layer(tables COLD USES formats)
bowstring_layer(lake COLD BY_FOLDER USES tables sql)
bowstring_layer(catalog COLD USES lake)
bowstring_layer(statements COLD USES catalog optimizer execution)
bowstring_layer(distributed COLD USES lake optimizer execution)
bowstring_layer(tools COLD BY_FOLDER USES statements)
bowstring_layer(api COLD USES tools distributed)

include(${PROJECT_SOURCE_DIR}/cmake/LineagePage.cmake)
bowstring_embed_lineage_page(bowstring_tools ${CMAKE_CURRENT_SOURCE_DIR}/tools/lineage/page)

# It includes itself for each instruction set, which it can do only before any other use of Highway.
set_property(SOURCE formats/parquet/snappy_elements.cc PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

target_compile_definitions(bowstring_common PRIVATE BOWSTRING_VERSION="${PROJECT_VERSION}")

target_include_directories(bowstring PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(bowstring PUBLIC cxx_std_20)
target_link_libraries(bowstring PUBLIC Arrow::arrow_shared
                                PRIVATE $<BUILD_INTERFACE:bowstring_dependencies>)
bowstring_export_only(bowstring ${PROJECT_SOURCE_DIR}/cmake/exports.map)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Calls inside the library go straight to their target, not through the PLT.
  target_link_options(bowstring PRIVATE LINKER:-Bsymbolic-functions)
endif()
