# Adds tests labelled "broadcast" for the OpenCV that OPENCV_TREE names.
cmake_minimum_required(VERSION 4.4)
project(my_backend CXX)

set(OPENCV_TREE /usr CACHE PATH "An install or build tree of OpenCV")
set(EXPECTED expected CACHE STRING "This project's folder of expected files")
set(SUITES grid grid-onnx standard CACHE STRING "The suites to run")
set(BCAST_REPOSITORY "" CACHE STRING "The git URL of bcast, if it is not installed")

if(BCAST_REPOSITORY)
    include(FetchContent)
    FetchContent_Declare(bcast GIT_REPOSITORY "${BCAST_REPOSITORY}" GIT_TAG main)
    FetchContent_MakeAvailable(bcast)
else()
    find_package(bcast REQUIRED)
endif()

enable_testing()
bcast_add_tests(ENGINE opencv PATH "${OPENCV_TREE}" EXPECTED "${EXPECTED}" SUITES ${SUITES})
