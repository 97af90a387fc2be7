# find_package(vc4cc) gives the targets vc4cc::vc4cc (the compiler) and vc4cc::vc4rt (the runtime), and
#
#   vc4cc_add_kernels(<target> SOURCES <file>... [EMBED]
#                     [INCLUDE_DIRECTORIES <dir>...] [DEFINITIONS <name=value>...] [OPTIONS <option>...])
if(CMAKE_VERSION VERSION_LESS 3.20)
  set(vc4cc_FOUND FALSE)
  set(vc4cc_NOT_FOUND_MESSAGE "vc4cc needs CMake 3.20 or later, to read depfiles with every generator.")
  return()
endif()

if(NOT TARGET vc4cc::vc4cc)
  get_filename_component(_vc4cc_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(_vc4cc_prefix "${_vc4cc_prefix}/../../.." ABSOLUTE)

  set(_vc4cc_runtime "${_vc4cc_prefix}/lib/libvc4rt.so")
  if(VC4RT_LIBRARY)
    set(_vc4cc_runtime "${VC4RT_LIBRARY}")
  elseif(CMAKE_LIBRARY_ARCHITECTURE AND EXISTS "${_vc4cc_prefix}/lib/vc4cc/${CMAKE_LIBRARY_ARCHITECTURE}")
    set(_vc4cc_runtime "${_vc4cc_prefix}/lib/vc4cc/${CMAKE_LIBRARY_ARCHITECTURE}/libvc4rt.so")
  elseif(CMAKE_CROSSCOMPILING)
    find_library(VC4RT_LIBRARY vc4rt)
    if(NOT VC4RT_LIBRARY)
      set(vc4cc_FOUND FALSE)
      set(vc4cc_NOT_FOUND_MESSAGE "There is no libvc4rt.so for the target machine; name one in VC4RT_LIBRARY.")
      return()
    endif()
    set(_vc4cc_runtime "${VC4RT_LIBRARY}")
  endif()

  add_executable(vc4cc::vc4cc IMPORTED)
  set_target_properties(vc4cc::vc4cc PROPERTIES IMPORTED_LOCATION "${_vc4cc_prefix}/bin/vc4cc")
  add_library(vc4cc::vc4rt SHARED IMPORTED)
  set_target_properties(vc4cc::vc4rt PROPERTIES
    IMPORTED_LOCATION "${_vc4cc_runtime}"
    IMPORTED_SONAME libvc4rt.so
    INTERFACE_INCLUDE_DIRECTORIES "${_vc4cc_prefix}/include/vc4cc")
  unset(_vc4cc_prefix)
  unset(_vc4cc_runtime)
endif()

# Makes `output` from `source` with the remaining arguments, as part of `target`.
function(_vc4cc_generate target source output)
  add_custom_command(
    OUTPUT "${output}"
    COMMAND vc4cc::vc4cc ${ARGN} "${source}" -o "${output}" -MD -MF "${output}.d"
    DEPENDS "${source}" vc4cc::vc4cc
    DEPFILE "${output}.d"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()

function(vc4cc_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EMBED" "" "SOURCES;INCLUDE_DIRECTORIES;DEFINITIONS;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
    message(FATAL_ERROR "usage: vc4cc_add_kernels(<target> SOURCES <file>... [EMBED] ...)")
  endif()
  set(options ${arg_OPTIONS})
  foreach(definition IN LISTS arg_DEFINITIONS)
    list(APPEND options "-D${definition}")
  endforeach()
  foreach(directory IN LISTS arg_INCLUDE_DIRECTORIES)
    get_filename_component(directory "${directory}" ABSOLUTE)
    list(APPEND options "-I${directory}")
  endforeach()
  set(extension cpp)
  if(CMAKE_C_COMPILER_LOADED)
    set(extension c)
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.kernels")
  file(MAKE_DIRECTORY "${folder}")
  foreach(source IN LISTS arg_SOURCES)
    get_filename_component(source "${source}" ABSOLUTE)
    get_filename_component(file "${source}" NAME)
    get_filename_component(stem "${source}" NAME_WLE)
    string(MAKE_C_IDENTIFIER "${stem}" name)
    if(file MATCHES "\\.cl$")
      _vc4cc_generate(${target} "${source}" "${folder}/${file}.h" header --name ${name} ${options})
    endif()
    if(arg_EMBED)
      _vc4cc_generate(${target} "${source}" "${folder}/${file}.${extension}" --embed ${name} ${options})
    else()
      _vc4cc_generate(${target} "${source}" "${folder}/${stem}.bin" ${options})
    endif()
  endforeach()

  # Through properties, which suit targets that use either form of target_link_libraries.
  target_include_directories(${target} PRIVATE "${folder}")
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES vc4cc::vc4rt)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES vc4cc::vc4rt)
endfunction()
