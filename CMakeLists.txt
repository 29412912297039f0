# Stages, tests and installs the package against an MLIR build of your own. Nothing is compiled.
cmake_minimum_required(VERSION 3.20)
project(mlir-memopt LANGUAGES NONE)

set(MLIR_DIR "" CACHE PATH "lib/cmake/mlir of an MLIR build tree or install prefix")
set(MEMOPT_BINDINGS_DIR "" CACHE PATH "The directory that holds the Python package `mlir`")
set(MEMOPT_PACKAGE_DIR python_packages/memopt)

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

# The bindings: those named, else those under MLIR_DIR, else whatever the interpreter imports.
set(bindings_path "${MEMOPT_BINDINGS_DIR}")
set(tool_dirs "${PROJECT_BINARY_DIR}/bin")
if(MLIR_DIR)
  get_filename_component(mlir_prefix "${MLIR_DIR}/../../.." ABSOLUTE)
  string(APPEND tool_dirs ":${mlir_prefix}/bin")
  if(NOT bindings_path)
    find_path(bindings_in_prefix mlir/ir.py
      PATHS "${mlir_prefix}/python_packages/mlir_core"
            "${mlir_prefix}/tools/mlir/python_packages/mlir_core"
      NO_DEFAULT_PATH)
    if(NOT bindings_in_prefix)
      message(FATAL_ERROR "${mlir_prefix} has no Python bindings. Build MLIR with "
                          "-DMLIR_ENABLE_BINDINGS_PYTHON=ON, or set MEMOPT_BINDINGS_DIR.")
    endif()
    set(bindings_path "${bindings_in_prefix}")
    unset(bindings_in_prefix CACHE)
  endif()
endif()

set(python_path "${PROJECT_BINARY_DIR}/${MEMOPT_PACKAGE_DIR}" ${bindings_path})
list(JOIN python_path ":" python_path)
set(python "${CMAKE_COMMAND}" -E env
  "PYTHONPATH=${python_path}" "MEMOPT_TOOL_DIRS=${tool_dirs}" "${Python3_EXECUTABLE}" -P)

function(memopt_require_module module advice)
  execute_process(COMMAND ${python} -c "import ${module}; print(${module}.__file__)"
    RESULT_VARIABLE failed OUTPUT_VARIABLE file ERROR_QUIET OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(failed)
    message(FATAL_ERROR "${Python3_EXECUTABLE} cannot import ${module}. ${advice}")
  endif()
  message(STATUS "Found ${module}: ${file}")
endfunction()

memopt_require_module(mlir.ir
  "Set MLIR_DIR or MEMOPT_BINDINGS_DIR, and Python3_EXECUTABLE to the Python that built them.")
foreach(module numpy omnimalloc rich)
  memopt_require_module(${module} "Install it with pip.")
endforeach()

# The build tree has the layout of an install prefix, so one launcher serves both.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" mlir_memopt/*)
list(FILTER sources EXCLUDE REGEX "__pycache__")
foreach(source IN LISTS sources)
  set(copy "${PROJECT_BINARY_DIR}/${MEMOPT_PACKAGE_DIR}/${source}")
  add_custom_command(OUTPUT "${copy}" DEPENDS "${source}" COMMENT "" VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E copy "${PROJECT_SOURCE_DIR}/${source}" "${copy}")
  list(APPEND staged "${copy}")
  get_filename_component(directory "${source}" DIRECTORY)
  install(FILES "${source}" DESTINATION "${MEMOPT_PACKAGE_DIR}/${directory}")
endforeach()
add_custom_target(memopt ALL DEPENDS ${staged})

foreach(module opt report check compile)
  set(command memopt-${module})
  configure_file(cmake/launcher.py.in bin/${command} @ONLY FILE_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS "${PROJECT_BINARY_DIR}/bin/${command}" DESTINATION bin)
endforeach()

add_custom_target(check-memopt
  COMMAND ${python} -c "__import__('lit.main').main.main()" -sv
          "--param=output=${PROJECT_BINARY_DIR}/test" test/lit
  COMMAND ${python} -m pytest -q -p no:cacheprovider
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  COMMENT "Testing the staged package"
  USES_TERMINAL VERBATIM)
add_dependencies(check-memopt memopt)
