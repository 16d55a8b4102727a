# Lays out the build folder like an install prefix, so that bcast finds its data the same way in both.
set(share "${PROJECT_BINARY_DIR}/share/bcast")
file(MAKE_DIRECTORY "${share}/templates")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/suites" "${share}/suites" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/expected" "${share}/expected" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/adapters" "${share}/adapters" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/runners/python" "${share}/python" SYMBOLIC)
foreach(part page.html page.css page.js map.js)
    configure_file(reports/page/${part} "${share}/templates/page/${part}" COPYONLY)
endforeach()
configure_file(runners/valgrind.supp "${share}/templates" COPYONLY)

# A bundle keeps the libraries that these need in lib/bcast.
set_target_properties(bcast bcast-conformance PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/bin>"
    BUILD_RPATH "$ORIGIN/../lib/bcast"
    INSTALL_RPATH "$ORIGIN/../lib/bcast")
set_target_properties(bcast_python PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib>" BUILD_RPATH "$ORIGIN/bcast" INSTALL_RPATH "$ORIGIN/bcast")
