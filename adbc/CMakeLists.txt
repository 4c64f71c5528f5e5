# The ADBC driver. It needs ADBC's header, but none of its libraries.

find_path(ADBC_INCLUDE_DIR arrow-adbc/adbc.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(bowstring_adbc SHARED ${sources})
bowstring_unity_build(bowstring_adbc)
add_library(Bowstring::adbc_driver ALIAS bowstring_adbc)
set_target_properties(bowstring_adbc PROPERTIES OUTPUT_NAME adbc_driver_bowstring
                                                EXPORT_NAME adbc_driver)
target_include_directories(bowstring_adbc SYSTEM PRIVATE ${ADBC_INCLUDE_DIR})
target_link_libraries(bowstring_adbc PRIVATE Bowstring::bowstring)
bowstring_export_only(bowstring_adbc ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Errors, batches and the engine's threads outlive the database that a manager loaded it for.
  target_link_options(bowstring_adbc PRIVATE LINKER:-z,nodelete)
endif()
