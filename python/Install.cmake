# Installs the package: into a wheel, with libbowstring inside it, or else beside the library.

if(SKBUILD)
  set(python_package bowstring)
  set(library_folder ${python_package})
  bowstring_set_run_path(bowstring ${library_folder} ${library_folder})
  install(TARGETS bowstring LIBRARY DESTINATION ${library_folder})
else()
  find_package(Python REQUIRED COMPONENTS Interpreter)
  set(BOWSTRING_INSTALL_PYTHONDIR
      lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages
      CACHE STRING "Where under the prefix the Python package goes")
  set(python_package ${BOWSTRING_INSTALL_PYTHONDIR}/bowstring)
  set(library_folder ${CMAKE_INSTALL_LIBDIR})
  install(DIRECTORY ${PROJECT_BINARY_DIR}/python/bowstring-${PROJECT_VERSION}.dist-info
          DESTINATION ${BOWSTRING_INSTALL_PYTHONDIR} PATTERN WHEEL EXCLUDE)
endif()

bowstring_set_run_path(bowstring_python ${python_package} ${library_folder})
install(TARGETS bowstring_python LIBRARY DESTINATION ${python_package})
install(DIRECTORY $<TARGET_FILE_DIR:bowstring_python>/ DESTINATION ${python_package}
        FILES_MATCHING PATTERN *.py PATTERN *.pyi PATTERN py.typed PATTERN __pycache__ EXCLUDE)
cmake_path(SET python_folder NORMALIZE ${python_package}/..)
install(FILES ${PROJECT_SOURCE_DIR}/python/bowstring_narwhals.py DESTINATION ${python_folder})
