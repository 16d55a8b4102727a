cmake_minimum_required(VERSION 4.4)
project(eigen_runner CXX)

find_package(bcast REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)

enable_testing()
bcast_add_worker(eigen SOURCES runner.cpp LIBRARIES Eigen3::Eigen)
bcast_add_tests(EXPECTED expected SUITES grid-onnx smoke)
