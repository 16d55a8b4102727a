install(TARGETS bcast bcast-conformance bcast_semantics bcast_protocol bcast_worker EXPORT bcast
    RUNTIME DESTINATION bin ARCHIVE DESTINATION lib)
install(TARGETS bcast_python LIBRARY DESTINATION lib)
install(EXPORT bcast NAMESPACE bcast:: DESTINATION lib/cmake/bcast FILE bcast-targets.cmake)
install(FILES cmake/bcast.cmake cmake/bcast-config.cmake DESTINATION lib/cmake/bcast)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(bcast-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/bcast-config-version.cmake" DESTINATION lib/cmake/bcast)

install(DIRECTORY support semantics runners DESTINATION include/bcast FILES_MATCHING PATTERN "*.hpp")
# Runners ship as source: a worker is compiled against the very library that it tests.
file(GLOB runners runners/*/CMakeLists.txt)
list(TRANSFORM runners REPLACE "/CMakeLists.txt$" "")
install(DIRECTORY ${runners} DESTINATION share/bcast/runners PATTERN "*.hpp" EXCLUDE)

install(DIRECTORY adapters runners/python DESTINATION share/bcast FILES_MATCHING PATTERN "*.py" PATTERN "__pycache__" EXCLUDE)
install(DIRECTORY suites DESTINATION share/bcast FILES_MATCHING PATTERN "*.toml")
install(DIRECTORY expected "${PROJECT_BINARY_DIR}/share/bcast/templates" DESTINATION share/bcast)
install(DIRECTORY "${PROJECT_BINARY_DIR}/libexec/bcast" DESTINATION libexec USE_SOURCE_PERMISSIONS OPTIONAL)
install(DIRECTORY docs examples DESTINATION share/doc/bcast)
install(DIRECTORY reports/published DESTINATION share/doc/bcast/reports)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/bcast)

set(CPACK_GENERATOR TGZ)
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
