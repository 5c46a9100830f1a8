find_library(STROBO_PFM_LIBRARY pfm REQUIRED)
find_path(STROBO_PFM_INCLUDE perfmon/pfmlib.h REQUIRED)

# PAPI's preset definitions and descriptions are built in, so an installed strobo needs no PAPI.
find_file(STROBO_PAPI_HEADER papiStdEventDefs.h REQUIRED)
cmake_path(GET STROBO_PAPI_HEADER PARENT_PATH papi_include)
file(GLOB papi_folders "${papi_include}/../share/papi" "${papi_include}/../share/papi/*")
find_file(STROBO_PAPI_PRESETS papi_events.csv HINTS ${papi_folders} NO_CMAKE_FIND_ROOT_PATH REQUIRED)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${STROBO_PAPI_PRESETS}" "${STROBO_PAPI_HEADER}")
file(STRINGS "${STROBO_PAPI_PRESETS}" papi_definitions REGEX "^[ \t]*(CPU|PRESET|EVENT)[ \t]*,")
file(STRINGS "${STROBO_PAPI_HEADER}" papi_descriptions REGEX "^#define +PAPI_.*_idx.*/\\*")
list(JOIN papi_definitions "\n" papi_definitions)
list(JOIN papi_descriptions "\n" papi_descriptions)
file(CONFIGURE OUTPUT generated/papi_text.inc @ONLY CONTENT [[
constexpr char kPapiDefinitions[] = R"papi(@papi_definitions@)papi";
constexpr char kPapiDescriptions[] = R"papi(@papi_descriptions@)papi";
]])

strobo_folder_library(strobo_events)
target_include_directories(strobo_events SYSTEM PRIVATE "${STROBO_PFM_INCLUDE}" "${CMAKE_CURRENT_BINARY_DIR}/generated")
target_link_libraries(strobo_events PUBLIC strobo_perf strobo_machine strobo_metrics PRIVATE "${STROBO_PFM_LIBRARY}")

# It lies beside the collector, which starts it.
add_executable(strobo_resolve resolver/main.cpp)
set_target_properties(strobo_resolve PROPERTIES
  OUTPUT_NAME strobo-resolve RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
target_link_libraries(strobo_resolve PRIVATE strobo_events)
install(TARGETS strobo_resolve RUNTIME DESTINATION lib)
